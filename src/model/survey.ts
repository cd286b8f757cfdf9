import type { Validity } from './certificates/inventory.js';
import type { Finding } from './errors.js';
import type { KubernetesServer } from './kubernetes.js';
import type { Decimal, ListedMember, MemberSettings, MemberStatus } from './member.js';
import type { Permit } from './permit.js';
import { newestRecord, recoveredRecord, type ClusterRecord, type RecordEntry } from './record.js';
import type { Host } from './resources.js';

const DEFAULT_STATE_DIR = '/var/lib/refloat';

export interface DataSizes {
  bytes: number;
  /** The database alone, without the WAL. */
  dbBytes: number;
}

export interface SetAside extends DataSizes {
  operation: string;
  /** It has a WAL, so etcd can run on it. */
  usable: boolean;
}

/** Working files that an operation has not removed. */
export interface Leftover {
  operation: string;
  bytes: number;
  /** How far its new data got. */
  mark: 'none' | 'staged' | 'swapped' | 'started';
}

/** What a member's host looks like now. Paths have their links resolved. */
export interface HostFacts {
  arch: string;
  machineId: string;
  /** Milliseconds since 1970, by the host's clock. */
  clock: number;
  busyPorts: number[];
  dataDir: string;
  /** Holds a folder per operation, on the same file system as the data. */
  dataWork: string;
  freeBytes: number;
  stateFreeBytes: number;
  wal?: { dir: string; work: string; freeBytes: number };
  /** Absent when the member has no data. */
  data?: DataSizes;
  /** Of a stopped member's database. */
  diskRevision?: Decimal;
  setAside: SetAside[];
  leftovers: Leftover[];
  held: boolean;
  databaseInUse: boolean;
  unitRunning: boolean;
  startsAtBoot: boolean;
  /** Running units that systemd stops together with etcd. */
  boundUnits: { unit: string; program: string }[];
  otherManagers: string[];
  missingUtilities: string[];
  unwritable: string[];
  unmovable: string[];
}

/** A host that runs etcd, an API server, or both. */
export interface Server {
  host: string;
  address: string;
  stateDir: string;
  permit?: Permit;
  record?: ClusterRecord;
  kubernetes?: KubernetesServer;
}

/** A server that runs etcd. */
export interface Member extends Server {
  settings: MemberSettings;
  facts: HostFacts;
  certificates: Validity[];
  /** Absent when etcd does not answer. */
  status?: MemberStatus;
  /** Why etcd could not be asked, when that is not simply because it is down. */
  clientProblems: Finding[];
}

export interface Survey {
  members: Member[];
  /** Servers that run no etcd. */
  apiOnly: Server[];
  /** Hosts that could not be surveyed. */
  failures: Finding[];
  /** With `replicas`: the Hosts that hold no member. Nothing else in the survey tells of them. */
  spares?: Spare[];
  /** With `replicas`: the Hosts that the survey is about, whether or not they were asked or answered. */
  memberHosts?: string[];
}

/** A selected Host with no seat, or an unselected one that still holds the cluster's data. */
export interface Spare {
  host: string;
  /** An `idle` one has etcd and no data. A `stray` one has data of this cluster, and a `foreign` one of another. */
  state: 'blank' | 'idle' | 'stray' | 'foreign' | 'unseen';
  /** What was seen of a stray. */
  member?: Member;
  permit?: Permit;
}

export type Peer = { name: string; peerUrls: string[] };

export function stateDirOf(host: Host): string {
  return host.spec.stateDir ?? DEFAULT_STATE_DIR;
}

export function isMember(server: Server): server is Member {
  return 'settings' in server;
}

export function serversOf({ members, apiOnly }: Pick<Survey, 'members' | 'apiOnly'>): Server[] {
  return [...members, ...apiOnly];
}

export const hostsOf = (servers: Server[]): string[] => servers.map(({ host }) => host);

/** Whatever disturbs a member is done to the leader last, so that it costs at most one election. */
export function leaderLast<One extends Pick<Member, 'status'>>(members: One[]): One[] {
  const rank = ({ status }: One): number => Number(status?.isLeader ?? false);
  return members.toSorted((a, b) => rank(a) - rank(b));
}

export function isRunning({ facts, status }: Member): boolean {
  return facts.unitRunning || facts.databaseInUse || status !== undefined;
}

export function hasData({ facts }: Member): boolean {
  return facts.data !== undefined;
}

export function revisionOf({ status, facts }: Member): Decimal | undefined {
  return status?.revision ?? facts.diskRevision;
}

/** What the record knows a left-out member by. Either may change, or be unknown, when it is left out. */
export function aliasesOf({ address, settings }: Member): string[] {
  return [address, ...settings.peerUrls];
}

export function isLeftOut(member: Member, record: ClusterRecord | undefined): boolean {
  return aliasesOf(member).some((alias) => record?.current.leftOut.includes(alias));
}

/** A server that `member remove` has stopped for good, and that is still in the file. */
export function isRemoved({ host, address, kubernetes }: Server, record: ClusterRecord | undefined): boolean {
  if (!kubernetes?.facts.held || !record?.current.leftOut.includes(address)) return false;
  return record.entries.some(({ removed }) => removed === host);
}

/** The record's left-out list, once these members have been taken in. */
export function leftOutBesides(leftOut: string[], members: Member[]): string[] {
  const taken = members.flatMap(aliasesOf);
  return [...new Set(leftOut)].filter((alias) => !taken.includes(alias));
}

export function samePeer(a: Pick<Peer, 'peerUrls'>, b: Pick<Peer, 'peerUrls'>): boolean {
  return a.peerUrls.some((url) => b.peerUrls.includes(url));
}

/** `member update` changes a peer URL in the cluster alone, so what a running member says outranks its settings. */
export function peerOf({ settings, status }: Member): Peer {
  const listed = status?.members?.find(({ id }) => id === status.memberId);
  return { name: settings.name, peerUrls: listed?.peerUrls ?? settings.peerUrls };
}

export interface LiveCluster {
  etcdClusterId: Decimal;
  /** The members that are in touch with its quorum. */
  serving: [Member, ...Member[]];
  listed: ListedMember[];
}

/**
 * The clusters that serve on these hosts, which should be one. Members that a restore left out can still have a quorum
 * of their own, so they count only once they have rejoined.
 */
export function liveClusters(members: Member[], record: ClusterRecord | undefined): LiveCluster[] {
  const clusters = new Map<Decimal, LiveCluster>();
  for (const member of members) {
    const { status } = member;
    if (!status?.hasQuorum || status.members === undefined) continue;
    const { etcdClusterId: currentId, revision = '0' } = record?.current ?? {};
    const isCurrent = status.clusterId === currentId && BigInt(status.revision) >= BigInt(revision);
    if (isLeftOut(member, record) && !isCurrent) continue;
    const { clusterId: etcdClusterId, members: listed } = status;
    const known = clusters.get(etcdClusterId);
    if (known) known.serving.push(member);
    else clusters.set(etcdClusterId, { etcdClusterId, serving: [member], listed });
  }
  return [...clusters.values()];
}

/** How a member stood before an operation, for the record. */
export function standingOf(member: Member, record: ClusterRecord): RecordEntry['before'][number] {
  return {
    name: member.settings.name,
    hadData: hasData(member),
    revision: revisionOf(member),
    etcdClusterId: member.status?.clusterId,
    leftOut: isLeftOut(member, record),
  };
}

/** A folder that the host's record does not name may be a person's, whatever is in it. */
export function ownLeftovers({ facts, record }: Member): Leftover[] {
  return facts.leftovers.filter(({ operation }) => record?.entries.some((entry) => entry.operation === operation));
}

export function setAsidePath({ facts }: Member, operation: string): string {
  return `${facts.dataWork}/${operation}/old`;
}

export function setAsideOperations(members: Member[]): string[] {
  return members.flatMap(({ facts }) => facts.setAside.map(({ operation }) => operation));
}

/** etcdctl's spelling of an id. */
export function hexId(id: Decimal): string {
  return BigInt(id).toString(16);
}

/** Any machine may have a loopback URL, so one tells only of a host that is itself reached at that very address. */
function tellsHostsApart(url: string, { address }: Member): boolean {
  const loopback = /\/\/(localhost|\[::1\]|0\.0\.0\.0|127(?:\.\d+){3})(?::|$)/i.exec(url)?.[1];
  return loopback === undefined || (loopback === address && /^127\.(?!0\.0\.1$)/.test(address));
}

/** Whether hosts that have no record are those of this one. Another cluster may have the same name and addresses. */
function describesHosts({ current }: ClusterRecord, members: Member[]): boolean {
  const servesAnother = ({ status }: Member): boolean =>
    status?.hasQuorum === true && status.clusterId !== (current.etcdClusterId ?? status.clusterId);
  const isListed = (member: Member): boolean => {
    const peerUrls = peerOf(member).peerUrls.filter((url) => tellsHostsApart(url, member));
    return current.members.some((peer) => samePeer(peer, { peerUrls }));
  };
  return !members.some(servesAnother) && members.some(isListed);
}

/**
 * The newest record of these members' cluster. The store's copy counts when hosts that know more are out of sight,
 * and when every host has lost its own.
 */
export function chooseRecord(members: Member[], copy: ClusterRecord | undefined): ClusterRecord | undefined {
  const record = newestRecord(members.map((member) => member.record));
  if (record !== undefined) return copy?.clusterId === record.clusterId ? newestRecord([record, copy]) : record;
  return copy && describesHosts(copy, members) ? recoveredRecord(copy) : undefined;
}
