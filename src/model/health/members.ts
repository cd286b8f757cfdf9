import { checkNobodyForgotten } from '../checks/membership.js';
import type { Finding } from '../errors.js';
import type { Seen } from '../situation.js';
import { hasData, isLeftOut, isRunning, peerOf, samePeer } from '../survey.js';
import type { LiveCluster, Member, Spare } from '../survey.js';
import { countOf } from '../units.js';

/** etcd itself turns writes away once it has this many entries left to apply. */
const MOST_LAG = 5000;

export function unseenHosts(failures: Finding[]): string[] {
  return [...new Set(failures.flatMap(({ host }) => host ?? []))];
}

/**
 * How many committed entries it has yet to apply. One that serves has just answered a read that needed them all, and
 * the members are not asked at the same instant, so it is measured only against itself.
 */
export function lagOf(member: Member, live: LiveCluster | undefined): number | undefined {
  const { status } = member;
  if (status === undefined) return undefined;
  const peers = live?.serving.includes(member) ? [] : (live?.serving ?? []);
  const lags = [member, ...peers].map((one) => Number(BigInt(one.status!.raftIndex) - BigInt(status.appliedIndex)));
  return Math.max(0, ...lags);
}

function checkMember(seen: Seen, live: LiveCluster, member: Member): Finding | undefined {
  const { host, status } = member;
  const replace = `\`refloat member replace ${host}\``;
  const says = (state: string): Pick<Finding, 'host' | 'message'> => ({ host, message: `${host} ${state}.` });

  if (!live.serving.includes(member)) {
    const hasSeat = status
      ? status.clusterId === live.etcdClusterId && live.listed.some(({ id }) => id === status.memberId)
      : live.listed.some((seat) => samePeer(seat, peerOf(member)) || seat.name === member.settings.name);
    if (!hasSeat || isLeftOut(member, seen.record)) {
      const remedy = `Keep clients off it, and run ${replace}.`;
      return { code: 'HOST_NOT_MEMBER', ...says('is not in the cluster'), remedy };
    }
    if (!hasData(member)) return { code: 'MEMBER_DOWN', ...says('has no data'), remedy: `Run ${replace}.` };
    if (!isRunning(member))
      return { code: 'MEMBER_DOWN', ...says('is stopped, and has its data'), remedy: 'Run `refloat start`.' };
  }
  const lag = lagOf(member, live) ?? 0;
  if (status?.leaderId !== undefined && lag > MOST_LAG) {
    const remedy = 'If it does not catch up, check its disk and its load.';
    return { code: 'MEMBER_LAGGING', ...says(`is ${lag} entries behind`), remedy };
  }
  if (live.serving.includes(member)) return undefined;
  if (status?.isLearner) {
    const remedy = `If no operation is adding it, run ${replace}.`;
    return { code: 'MEMBER_LEARNER', ...says('is a learner, and has no vote'), remedy };
  }
  const state = status ? 'runs, but is not in touch with the others' : 'runs, but does not answer';
  return { code: 'MEMBER_CUT_OFF', ...says(state), remedy: 'Check its log, and the network between members.' };
}

function checkUnseen({ record, target }: Seen, host: string, failures: Finding[]): Finding {
  const codes = failures.filter((failure) => failure.host === host).map(({ code }) => code);
  if (codes.includes('SERVER_NOT_FOUND')) {
    const remedy = `If it is to join the cluster, run \`refloat member replace ${host}\`.`;
    return { code: 'HOST_NOT_MEMBER', host, message: `${host} runs no server.`, remedy };
  }
  if (record?.entries.findLast(({ state }) => state !== 'rolled-back')?.removed === host) {
    const message = `${host} was removed from the cluster.`;
    return { code: 'HOST_NOT_MEMBER', host, message, remedy: 'Take it out of the file.' };
  }
  const instead = replicasOf(target) ? `apply --heal ${host}` : `member replace ${host} --with NEW`;
  const ifDead = `If it is gone for good, run \`refloat member remove ${host}\`, or \`refloat ${instead}\`.`;
  return {
    code: 'HOST_UNSEEN',
    host,
    message: `${host} could not be looked at (${codes[0]}), so it does not count as healthy.`,
    remedy: codes.includes('HOST_UNREACHABLE') ? ifDead : 'Mend that first.',
  };
}

function replicasOf({ cluster }: Seen['target']): number | undefined {
  return cluster.kind === 'EtcdCluster' ? cluster.spec.replicas : undefined;
}

function checkReplicas({ target }: Seen, { listed }: LiveCluster): Finding[] {
  const wanted = replicasOf(target) ?? 0;
  if (listed.length >= wanted) return [];
  const message = `The cluster has ${countOf(listed.length, 'member')}, and the file asks for ${wanted}.`;
  return [{ code: 'MEMBERS_MISSING', message, remedy: 'Run `refloat apply`.' }];
}

/** A spare is no fault, even a dead one. */
export function checkSpares(spares: Spare[] = []): Finding[] {
  return spares
    .filter(({ state }) => state === 'stray')
    .map(({ host }) => ({
      code: 'STRAY_DATA',
      host,
      message: `${host} is no longer a member, and still has the cluster's old data.`,
      remedy: 'Keep clients off it, and run `refloat apply`.',
    }));
}

/** What is wrong with the members of a cluster that has its quorum, and with the hosts that should hold them. */
export function checkMembers(seen: Seen, live: LiveCluster, failures: Finding[]): Finding[] {
  const unseen = unseenHosts(failures);
  const remedy = 'Add a Host for it, or if it is gone for good, run `refloat member remove` with its name.';
  return [
    ...seen.members.flatMap((member) => checkMember(seen, live, member) ?? []),
    ...unseen.map((host) => checkUnseen(seen, host, failures)),
    ...checkNobodyForgotten({ ...seen, without: unseen }, live.listed).map((finding) => ({ ...finding, remedy })),
    ...checkReplicas(seen, live),
  ];
}
