import type { Finding } from '../errors.js';
import { quorumOf } from '../quorum.js';
import { DELETE_ANNOTATION } from '../spec/etcd-rollout.js';
import { countOf } from '../units.js';
import type { Placed } from './moves.js';
import { isHealthy } from './placement.js';

export function noQuorum(voters: Placed[]): Finding {
  const healthy = voters.filter(isHealthy).length;
  return {
    code: 'NO_QUORUM',
    message: `${healthy} of ${countOf(voters.length, 'member')} are seen to be healthy, and a quorum is ${quorumOf(voters.length)}.`,
    remedy: 'Run `refloat status` for the least destructive fix.',
  };
}

export function inTheWay({ host, health }: Pick<Placed, 'host' | 'health'>): Finding {
  return {
    code: 'MEMBER_UNHEALTHY',
    host,
    message: `It is ${health === 'down' ? 'down' : 'not known to be healthy'}, and no other member is added or restarted meanwhile.`,
    remedy: `Bring it back; \`refloat status\` says how. If it is gone for good, annotate its Host with ${DELETE_ANNOTATION}.`,
  };
}

export function tooFewHosts(replicas: number, usable: number): Finding {
  return {
    code: 'TOO_FEW_HOSTS',
    message: `spec.replicas is ${replicas}, and ${countOf(usable, 'Host')} can hold a member.`,
    remedy: "Add Hosts with the selector's labels, mend those that cannot be used, or lower replicas.",
  };
}

export function noSpare(host: string): Finding {
  return {
    code: 'NO_SPARE',
    host,
    message: 'No spare Host can take its place.',
    remedy: "Add a Host with the selector's labels, or mend one that cannot be used.",
  };
}

export function healNotNeeded(host: string): Finding {
  return { code: 'HEAL_NOT_NEEDED', host, message: 'It serves.', remedy: 'There is nothing to replace.' };
}
