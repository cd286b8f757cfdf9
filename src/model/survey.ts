import type { Finding } from './errors.js';
import type { Decimal, ListedMember, MemberSettings, MemberStatus } from './member.js';
import type { Permit } from './permit.js';
import type { ClusterRecord, RecordEntry } from './record.js';
import type { Host } from './resources.js';

const DEFAULT_STATE_DIR = '/var/lib/refloat';

export interface SetAside {
  operation: string;
  bytes: number;
  /** It has a WAL, so etcd can run on it. */
  usable: boolean;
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
  dataBytes?: number;
  /** Of a stopped member's database. */
  diskRevision?: Decimal;
  setAside: SetAside[];
  /** Unfinished operations that got as far as starting their restored data here. */
  startedBy: string[];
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

export interface Member {
  host: string;
  address: string;
  stateDir: string;
  settings: MemberSettings;
  facts: HostFacts;
  certificates: { file: string; notBefore: string; notAfter: string }[];
  permit?: Permit;
  record?: ClusterRecord;
  /** Absent when etcd does not answer. */
  status?: MemberStatus;
  /** Why etcd could not be asked, when that is not simply because it is down. */
  clientProblems: Finding[];
}

export interface Survey {
  members: Member[];
  /** Hosts that could not be surveyed. */
  failures: Finding[];
}

export type Peer = { name: string; peerUrls: string[] };

export function stateDirOf(host: Host): string {
  return host.spec.stateDir ?? DEFAULT_STATE_DIR;
}

export function isRunning({ facts, status }: Member): boolean {
  return facts.unitRunning || facts.databaseInUse || status !== undefined;
}

export function hasData({ facts }: Member): boolean {
  return facts.dataBytes !== undefined;
}

export function revisionOf({ status, facts }: Member): Decimal | undefined {
  return status?.revision ?? facts.diskRevision;
}

export function isLeftOut(member: Pick<Member, 'address'>, record: ClusterRecord | undefined): boolean {
  return record?.current.leftOut.includes(member.address) ?? false;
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
    if (isLeftOut(member, record) && status.clusterId !== record?.current.etcdClusterId) continue;
    const { clusterId: etcdClusterId, members: listed } = status;
    const known = clusters.get(etcdClusterId);
    if (known) known.serving.push(member);
    else clusters.set(etcdClusterId, { etcdClusterId, serving: [member], listed });
  }
  return [...clusters.values()];
}

/** How a member stood before an operation, for the record. */
export function standingOf(member: Member): RecordEntry['before'][number] {
  return { name: member.settings.name, hadData: hasData(member), revision: revisionOf(member) };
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
