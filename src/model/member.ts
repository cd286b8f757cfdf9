/** 64-bit ids and revisions are decimal strings, since a JavaScript number would round them. */
export type Decimal = string;

export type Service =
  | { kind: 'systemd'; unit: string }
  /** A static pod of the kubelet in `unit`. Its process is the etcd that has `dataFlag` among its arguments. */
  | { kind: 'staticPod'; unit: string; image: string; dataFlag: string }
  /** Started and set up by the distribution in `unit`. */
  | { kind: 'embedded'; unit: string }
  /** Shell commands that the operator gave. */
  | { kind: 'commands'; start: string; stop: string; logFile?: string };

/** How Refloat reaches a member's client API. Addresses and paths are as the host sees them. */
export interface ClientEndpoint {
  /** Dialled from the host itself. */
  url: string;
  tls?: {
    /** Names that the server's certificate may be issued for, best first. */
    serverNames: string[];
    caFile?: string;
    /** Pairs that may serve as a client certificate, best first. Not all of them need exist. */
    keyPairs: { certFile: string; keyFile: string }[];
    /** The files need not exist while the member is down. */
    madeAtStart?: true;
  };
}

/** How etcd runs on one host: discovered from disk, then overridden by the spec. Holds no secret. */
export interface MemberSettings {
  name: string;
  service: Service;
  /** The account that etcd runs as, when it is not the one that Refloat works as. */
  user?: string;
  /** Empty where etcd is no program of its own. */
  binary: string;
  /** Empty where only a running member can say. */
  version: string;
  /** The etcdutl and etcdctl programs on the host. */
  tools: { path: string; program: 'etcdutl' | 'etcdctl'; version: string }[];
  dataDir: string;
  walDir?: string;
  peerUrls: string[];
  clientUrls: string[];
  client: ClientEndpoint;
  /** The members that this one was first started with. They may have changed since. */
  initialCluster: { name: string; peerUrls: string[] }[];
  quotaBytes: number;
  forcesNewCluster?: true;
  /** The certificates that etcd itself presents or trusts. */
  certificateFiles: string[];
  /** What a second etcd needs to stand in for this one (peer listeners, TLS, limits), by flag name without dashes. */
  flags: Record<string, string>;
  /** It has an auto-compaction-retention. */
  compactsItself?: boolean;
  /** The files that these settings came from. */
  sources: string[];
}

export interface ListedMember {
  id: Decimal;
  /** Empty until the member first starts. */
  name: string;
  peerUrls: string[];
  isLearner: boolean;
}

/** What a running member says of itself. */
export interface MemberStatus {
  memberId: Decimal;
  clusterId: Decimal;
  version: string;
  revision: Decimal;
  /** The last entry of the log that it knows to be committed. */
  raftIndex: Decimal;
  appliedIndex: Decimal;
  dbBytes: number;
  /** What would be left of `dbBytes` after a defragmentation. */
  dbBytesInUse: number;
  /** Absent while it knows of no leader. */
  leaderId?: Decimal;
  isLeader: boolean;
  isLearner: boolean;
  /** It answered a linearizable read, so it is in touch with a quorum. */
  hasQuorum: boolean;
  /** The membership as this member knows it. A learner does not say. */
  members?: ListedMember[];
  alarms: string[];
}
