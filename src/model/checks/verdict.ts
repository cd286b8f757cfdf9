import type { Finding } from '../errors.js';
import type { Decimal, MemberStatus } from '../member.js';
import { hexId, samePeer, type Peer } from '../survey.js';

/** What was seen of a member by the end of a wait. */
export interface Observation {
  host: string;
  state: 'ready' | 'stopped' | 'waiting';
  status?: MemberStatus;
  /** What it still lacks, when it is not ready. */
  problem?: string;
  log?: string[];
}

export interface Wanted {
  etcdClusterId?: Decimal;
  /** For a learner, which cannot answer a linearizable read: the revision that it must reach instead. */
  caughtUpTo?: Decimal;
}

export interface Proof {
  /** Live keys at the restored revision, unless that has been compacted already. */
  keyCount?: number;
  hashes: { host: string; hash: number }[];
}

/** Why a member is not yet ready. A start is judged by the cluster that answers, never by an exit code. */
export function whatIsLacking(status: MemberStatus, { etcdClusterId, caughtUpTo }: Wanted): string | undefined {
  if (etcdClusterId !== undefined && status.clusterId !== etcdClusterId) return 'it answers for another cluster';
  if (caughtUpTo !== undefined)
    return BigInt(status.revision) < BigInt(caughtUpTo) ? 'it has not caught up' : undefined;
  return status.hasQuorum && status.members !== undefined ? undefined : 'it has no quorum';
}

/** A member that stopped explains why the others are waiting, so it alone is reported. */
export function notReady(observations: Observation[]): Finding[] {
  const stopped = observations.filter(({ state }) => state === 'stopped');
  const late = observations.filter(({ state }) => state === 'waiting');
  if (stopped.length > 0) {
    const remedy = 'Mend what its log complains of.';
    return stopped.map(({ host, log }) => ({
      code: 'MEMBER_STOPPED',
      host,
      message: 'etcd does not stay up.',
      remedy,
      log,
    }));
  }
  return late.map(({ host, problem, log }) => ({
    code: 'MEMBER_NOT_READY',
    host,
    message: `etcd was not ready in time: ${problem}.`,
    remedy: 'Check its log and the network between members, or allow longer with --timeout start=15m.',
    log,
  }));
}

/** Members of different clusters can each have a quorum. */
export function checkOneClusterId(observations: Observation[]): Finding[] {
  const ids = observations.flatMap(({ host, status }) => (status ? [[host, hexId(status.clusterId)]] : []));
  if (new Set(ids.map(([, id]) => id)).size <= 1) return [];
  const message = `The members hold data of different clusters: ${ids.map((pair) => pair.join(' ')).join(', ')}.`;
  return [
    { code: 'NOT_ONE_CLUSTER', message, remedy: 'Keep clients off the stale ones, and name those with --without.' },
  ];
}

function unverified(host: string | undefined, message: string): Finding {
  return { code: 'VERIFY_FAILED', host, message, remedy: 'Keep clients away, and look at `refloat status`.' };
}

/** Each member's own entry in the list of members. */
export function seatsOf(observations: Observation[]): Peer[] {
  return observations
    .flatMap(({ status }) => status?.members?.filter(({ id }) => id === status.memberId) ?? [])
    .map(({ name, peerUrls }) => ({ name, peerUrls }));
}

export function checkRestoredMembers(observations: Observation[], peers: Peer[], revision: Decimal): Finding[] {
  return observations.flatMap(({ host, status }) => {
    if (status === undefined) return [unverified(host, 'It does not answer.')];
    const listed = status.members ?? [];
    const sameMembers =
      listed.length === peers.length && peers.every((peer) => listed.some((one) => samePeer(one, peer)));
    return [
      ...(sameMembers ? [] : [`It lists the members ${listed.map(({ peerUrls }) => peerUrls[0]).join(', ')}.`]),
      ...(BigInt(status.revision) >= BigInt(revision)
        ? []
        : [`It is at revision ${status.revision}, below ${revision}.`]),
      ...status.alarms.map((alarm) => `It has the alarm ${alarm}.`),
    ].map((message) => unverified(host, message));
  });
}

export function checkProof({ keyCount, hashes }: Proof, expectedKeys?: number): Finding[] {
  const findings: Finding[] = [];
  if (keyCount !== undefined && expectedKeys !== undefined && keyCount !== expectedKeys) {
    findings.push(unverified(undefined, `The cluster holds ${keyCount} keys, and the snapshot ${expectedKeys}.`));
  }
  if (new Set(hashes.map(({ hash }) => hash)).size > 1) {
    const each = hashes.map(({ host, hash }) => `${host} ${hash}`).join(', ');
    findings.push(unverified(undefined, `The members' data differs. Their hashes are ${each}.`));
  }
  return findings;
}
