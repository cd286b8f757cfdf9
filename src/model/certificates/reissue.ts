import { checkHost } from '../checks/hosts.js';
import type { Finding } from '../errors.js';
import { stalePlan } from '../operation.js';
import { memberOn, settlementOf, type Situation } from '../situation.js';
import { hostsOf, isRunning, leaderLast, type Member } from '../survey.js';
import { formatAge, listOf, toMilliseconds } from '../units.js';
import { standingAt, type Validity } from './inventory.js';
import { chooseStartable } from './renewal.js';

/** A new certificate is valid from an hour ago, by the worker's clock. */
const MOST_CLOCK_LAG_MS = toMilliseconds('50m');

/** A certificate on a member of a standalone etcd. None of it is secret. */
export interface Leaf extends Validity {
  host: string;
  /** etcd cannot run without it. */
  required: boolean;
  fingerprint: string;
  /** The CA that signed it, if its key is at hand. */
  signer?: { subject: string; notAfter: string };
}

/** The order in which members get new certificates, by the hosts' names. */
export interface Reissue {
  /** Not known to serve, so there is nothing to protect. They go first, and together. */
  together: string[];
  /** Each is seen to serve with its new certificates before the next is touched. */
  inTurn: string[];
  /** Stopped, and fit to start on the data that they have. */
  starting: string[];
  /** Those that should serve at the end. */
  awaited: string[];
  /** Why the cluster cannot be started, if it cannot. */
  obstacle?: Finding;
}

export const isRenewable = ({ signer }: Leaf): boolean => signer !== undefined;

export function orderReissue(situation: Situation): Reissue {
  const { members } = situation;
  const { startable, obstacle } = chooseStartable(situation);
  // Settling an unfinished restore may stop any member.
  const isSettled = settlementOf(situation) === undefined;
  const serving = members.filter(({ status }) => isSettled && status?.hasQuorum);
  return {
    together: hostsOf(members.filter((member) => !serving.includes(member))),
    inTurn: hostsOf(leaderLast(serving)),
    starting: hostsOf(startable.filter((member) => !isSettled || !isRunning(member))),
    awaited: hostsOf(startable.filter(({ status }) => !status?.isLearner)),
    obstacle,
  };
}

/** Only a start is something that a person must have agreed to. */
export function checkSameStarts(planned: Reissue, now: Reissue): Finding[] {
  const stopped = now.starting.filter((host) => !planned.starting.includes(host));
  return stopped.length === 0 ? [] : [stalePlan(`etcd has stopped on ${listOf(stopped)}`)];
}

/** With auto-tls, and where a certificate is trusted as its own CA, there is TLS and no leaf. */
export function usesTls({ settings }: Member): boolean {
  return [settings.client.url, ...settings.clientUrls, ...settings.peerUrls].some((url) => url.startsWith('https:'));
}

export function selfSigned(cluster: string): Finding {
  return {
    code: 'NOT_SUPPORTED',
    message: `${cluster} has no certificate from a CA: its members sign their own, as with auto-tls.`,
    remedy:
      'With auto-tls, remove the folder fixtures from the data folder of one member at a time, and restart that ' +
      'member: it makes new ones.',
  };
}

export function authorityEnded(name: string, notAfter: string, host?: string): Finding {
  return {
    code: 'CA_EXPIRED',
    host,
    message: `The CA ${name} expired at ${notAfter}, so nothing that it signs is trusted.`,
    remedy: 'Refloat does not replace a CA. Give the members and their clients a valid one, then run this again.',
  };
}

/** What a member's settings name, and is no leaf. */
export function authoritiesOn({ host, certificates }: Member, leaves: Leaf[]): Validity[] {
  return certificates.filter(({ file }) => !leaves.some((leaf) => leaf.host === host && leaf.file === file));
}

function checkAuthorities(member: Member, leaves: Leaf[]): Finding[] {
  const signers = leaves.flatMap(({ host, signer }) => (host === member.host && signer) || []);
  const ended = [
    ...authoritiesOn(member, leaves).map(({ file, notAfter }) => ({ subject: file, notAfter })),
    ...signers,
  ]
    .filter(({ notAfter }) => Date.parse(notAfter) <= member.facts.clock)
    .slice(0, 1);
  return ended.map(({ subject, notAfter }) => authorityEnded(subject, notAfter, member.host));
}

/** A certificate from elsewhere is passed over, unless the cluster could not serve afterwards or nothing else is left. */
function checkKeys(situation: Situation, leaves: Leaf[]): Finding[] {
  const own = leaves.filter(({ required }) => required);
  const hasEnded = (leaf: Leaf): boolean => standingAt(leaf, memberOn(situation, leaf.host).facts.clock, 0) !== 'valid';
  const keyless = leaves.filter((leaf) => !isRenewable(leaf));
  const isHopeless = !(own.length > 0 ? own : leaves).some(isRenewable);
  const [first] = keyless.filter((leaf) => isHopeless || (leaf.required && hasEnded(leaf)));
  if (first === undefined) return [];
  return [
    {
      code: 'CA_KEY_MISSING',
      host: first.host,
      message: `No member has the key of the CA behind ${first.file}, and the file names none.`,
      remedy: "Give that CA in the EtcdCluster's spec.ca.",
    },
  ];
}

function checkClock({ host, facts }: Member, now: number): Finding[] {
  if (now - facts.clock < MOST_CLOCK_LAG_MS) return [];
  const message = `Its clock is ${formatAge(now - facts.clock)} behind the worker's, so it could refuse new certificates.`;
  return [{ code: 'CERTIFICATE_NOT_YET_VALID', host, message, remedy: 'Set whichever clock is wrong.' }];
}

export function checkReissue(situation: Situation, { starting }: Reissue, leaves: Leaf[]): Finding[] {
  const { members, now } = situation;
  const ended = members.flatMap((member) => checkAuthorities(member, leaves));
  if (ended.length > 0) return ended;
  const ofAccess = ['UTILITY_MISSING', 'NOT_WRITABLE', 'DISK_TOO_SMALL'];
  const matters = ({ code, host = '' }: Finding): boolean =>
    starting.includes(host) ? !code.startsWith('CERTIFICATE_') : ofAccess.includes(code);
  return [
    ...checkKeys(situation, leaves),
    ...members.flatMap((member) => [...checkClock(member, now), ...checkHost(member).filter(matters)]),
  ];
}
