import { hostnameOf } from './checks/membership.js';
import type { Finding } from './errors.js';
import { newestRecord, type ClusterRecord } from './record.js';
import type { Host, Target } from './resources.js';
import { hasData, isLeftOut, isRunning, liveClusters, peerOf, samePeer } from './survey.js';
import type { Member, Peer, Spare, Survey } from './survey.js';

/** With `replicas`, the selector says where members may be, and only the hosts can say where they are. */
export interface Pool {
  /** The EtcdCluster's name. */
  cluster: string;
  /** The selected Hosts that may turn out to be spares. */
  candidates: string[];
  /** Hosts that no cluster selects. A member may still be on one. */
  unselected: Host[];
  /** With an external etcd: control-plane Hosts, each of which is a server unless it is found blank. */
  apiServers?: string[];
  /** Control-plane Hosts that are workers if they are no servers. */
  mayWork?: string[];
}

export type PooledTarget = Target & { pool?: Pool };

export interface PoolRequest extends Pool {
  /** Hosts that are not to be asked. */
  absent: Host[];
  /** Hosts that count as members, whatever they hold. */
  keep: string[];
  /** Wait for every spare, and not only until the members are known. */
  thorough?: boolean;
}

export const nameOf = (host: Host): string => host.metadata.name;

export function poolRequestOf(
  { hosts, pool }: PooledTarget,
  without: string[] = [],
  { keep = [], thorough }: Partial<Pick<PoolRequest, 'keep' | 'thorough'>> = {},
): PoolRequest | undefined {
  if (pool === undefined) return undefined;
  const absent = [...hosts, ...pool.unselected].filter((host) => without.includes(nameOf(host)));
  const unselected = pool.unselected.filter((host) => !absent.includes(host));
  const { cluster, candidates, apiServers = [] } = pool;
  const fixed = hosts.map(nameOf).filter((name) => !candidates.includes(name) && !apiServers.includes(name));
  return { cluster, candidates, apiServers, unselected, absent, keep: [...keep, ...fixed], thorough };
}

/** The target as if the file selected exactly the hosts that the survey found members on. */
export function membersOnly(target: PooledTarget, { memberHosts }: Pick<Survey, 'memberHosts'>): PooledTarget {
  if (memberHosts === undefined) return target;
  const all = [...target.hosts, ...(target.pool?.unselected ?? [])];
  const hosts = memberHosts.flatMap((name) => all.filter((host) => nameOf(host) === name));
  const working = target.hosts.filter((host) => target.pool?.mayWork?.includes(nameOf(host)) && !hosts.includes(host));
  return { ...target, hosts, workers: [...target.workers, ...working], pool: undefined };
}

/** Whether a Host that cannot be asked goes by this member's name or address. */
export function mayHold({ metadata, spec }: Host, { name, peerUrls }: Peer): boolean {
  if (spec.etcd?.peerUrls) return samePeer({ peerUrls }, { peerUrls: spec.etcd.peerUrls });
  return [name, ...peerUrls.map(hostnameOf)].some((one) =>
    [metadata.name, spec.address, spec.etcd?.name].includes(one),
  );
}

/** The name of the EtcdCluster that `apply` last wrote this record for. */
export function ownerOf(record: ClusterRecord | undefined): string | undefined {
  return record?.name;
}

/** A quorum knows for sure. Without one, the best trace counts. */
function peersOf(ours: Member[], record: ClusterRecord | undefined): Peer[] {
  const current = ours.filter((member) => !isLeftOut(member, record));
  const withData = current.filter(hasData);
  const founders =
    withData.length > 0 ? withData : current.filter(({ settings }) => settings.initialCluster.length > 1);
  const traces: Peer[][] = [
    liveClusters(ours, record).flatMap(({ listed }) => listed),
    [...current.flatMap(({ status }) => status?.members ?? []), ...(record?.current.members ?? [])],
    founders.flatMap((member) => [peerOf(member), ...member.settings.initialCluster]),
  ];
  const peers = traces.find((trace) => trace.length > 0) ?? [];
  return peers.filter((peer, index) => peers.findIndex((other) => samePeer(peer, other)) === index);
}

export interface Lineage {
  record?: ClusterRecord;
  /** Those that may be of this cluster, with a seat or without. */
  ours: Member[];
  /** Who is in the cluster. Empty when nothing tells. */
  peers: Peer[];
  isLive: boolean;
}

/** Tells this cluster from any other that the hosts hold. Where nothing does, all count, and later checks refuse. */
export function lineageOf(members: Member[], { cluster, unselected }: PoolRequest): Lineage {
  const isUnselected = ({ host }: Member): boolean => unselected.some((one) => nameOf(one) === host);
  const selected = members.filter((member) => !isUnselected(member));
  const named = members.filter(({ record }) => ownerOf(record) === cluster);
  const bearers = named.length > 0 ? named : selected.filter(({ record }) => record !== undefined);
  // A host that was retired before the cluster was created anew still has the earlier one's record.
  const holders = bearers.some(hasData) ? bearers.filter(hasData) : bearers;
  const ids = new Set(holders.map(({ record }) => record?.clusterId));
  const record = newestRecord(members.map((member) => member.record).filter((one) => ids.has(one?.clusterId)));

  const core = record ? members.filter((member) => ids.has(member.record?.clusterId)) : selected;
  const known = [...peersOf(core, record), ...(record?.current.members ?? [])];
  const servedIds = [record?.current.etcdClusterId, ...core.map(({ status }) => status?.clusterId)];
  const isKin = (member: Member): boolean =>
    known.some((peer) => samePeer(peer, peerOf(member))) ||
    (member.status !== undefined && servedIds.includes(member.status.clusterId)) ||
    (isLeftOut(member, record) && (member.record === undefined || ids.has(member.record.clusterId)));
  const ours = members.filter((member) => core.includes(member) || isKin(member));
  return { record, ours, peers: peersOf(ours, record), isLive: liveClusters(ours, record).length > 0 };
}

export function unplacedPeers({ peers, ours }: Lineage): Peer[] {
  return peers.filter((peer) => !ours.some((member) => samePeer(peer, peerOf(member))));
}

const hasNoEtcd = ({ code }: Finding): boolean =>
  ['ETCD_NOT_FOUND', 'ETCD_PROGRAM_MISSING', 'ETCD_FILE_UNREADABLE', 'SERVER_NOT_FOUND'].includes(code);

function spareOf(host: string, member: Member | undefined, failures: Finding[], { ours }: Lineage): Spare {
  if (member === undefined) {
    const isBlank = failures.some((failure) => failure.host === host && hasNoEtcd(failure));
    return { host, state: isBlank ? 'blank' : 'unseen' };
  }
  const { permit } = member;
  if (!hasData(member) && !isRunning(member)) return { host, state: 'idle', permit };
  return ours.includes(member) ? { host, state: 'stray', member, permit } : { host, state: 'foreign', permit };
}

/** Takes the spares out of a survey of `hosts`. A member that has lost its data, or its host, stays in. */
export function setSparesApart(survey: Survey, hosts: Host[], pool: PoolRequest): Survey {
  const { candidates, absent, keep } = pool;
  const lineage = lineageOf(survey.members, pool);
  const memberOn = (host: Host): Member | undefined => survey.members.find((one) => one.host === nameOf(host));
  const spareOn = (host: Host): Spare => spareOf(nameOf(host), memberOn(host), survey.failures, lineage);
  const isCandidate = (host: Host): boolean => candidates.includes(nameOf(host));

  const all = [...hosts, ...absent, ...pool.unselected];
  const unplaced = unplacedPeers(lineage);
  const mayHaveSeat = all.filter((host) => {
    const member = memberOn(host);
    return member === undefined || (!hasData(member) && !lineage.peers.some((peer) => samePeer(peer, peerOf(member))));
  });
  // A member's peer address may be on another network than its SSH address. Then no silent host can be ruled out.
  const isAnyoneLost =
    lineage.peers.length === 0 || unplaced.some((peer) => !mayHaveSeat.some((host) => mayHold(host, peer)));

  const counts = (host: Host): boolean => {
    const member = memberOn(host);
    if (keep.includes(nameOf(host))) return true;
    if (pool.apiServers?.includes(nameOf(host)) && spareOn(host).state !== 'blank') return true;
    if (member && lineage.ours.includes(member) && lineage.peers.some((peer) => samePeer(peer, peerOf(member))))
      return true;
    if (mayHaveSeat.includes(host) && unplaced.some((peer) => mayHold(host, peer))) return true;
    if (member) return lineage.peers.length === 0 && isCandidate(host);
    return isAnyoneLost && isCandidate(host) && spareOn(host).state === 'unseen';
  };
  const memberHosts = all.filter(counts).map(nameOf).sort();
  return {
    members: survey.members.filter(({ host }) => memberHosts.includes(host)),
    apiOnly: survey.apiOnly.filter(({ host }) => memberHosts.includes(host)),
    failures: survey.failures.filter(({ host = '' }) => memberHosts.includes(host)),
    memberHosts,
    spares: all
      .filter((host) => !counts(host))
      .map(spareOn)
      .filter(({ host, state }) => candidates.includes(host) || state === 'stray'),
  };
}
