import type { Finding } from './errors.js';
import type { ClusterNode } from './kubernetes.js';
import type { Server } from './survey.js';

/** A setting by which one server counts on another's address. */
export interface Upstream {
  host: string;
  setting: string;
  address: string;
}

/** What a blank host needs to join, as a server of the cluster tells it. It holds no secret. */
export interface JoinRecipe {
  /** Where every node reaches the API. Absent in a cluster that was built for one server. */
  endpoint?: { host: string; port: string };
  /** That of each server's own API server. */
  apiPort: number;
  version?: string;
  caFile: string;
  /** Files that are the same on every server, and are copied from the sponsor. */
  shared: string[];
  /** Files that the API server reads, and that only the operator can provide. */
  required: string[];
  /** The sponsor decrypts Secrets by a setting that kubeadm would not give the host. */
  dropsEncryption?: boolean;
  /** Empty when etcd is external. */
  dataDir: string;
  /** Absent when the host is to choose. */
  advertiseAddress?: string;
}

/** A host that has the programs, and nothing of a cluster yet. */
export interface BlankHost extends Server {
  nodeName: string;
  /** The server that the recipe and the shared files come from. */
  sponsor: string;
  recipe: JoinRecipe;
  /** Refloat began to join it, and did not finish. */
  halfJoined: boolean;
  problems: Finding[];
}

/** What a change of members needs to know besides the survey. */
export interface Surroundings {
  /** Absent when there is no API, or none answered. */
  api?: { host: string; nodes: ClusterNode[] };
  /** Why none answered. */
  apiProblems: Finding[];
  upstreams: Upstream[];
  /** Why the host that is to leave could not be looked at. */
  unseen?: Finding;
  blank?: BlankHost;
}

/** One host leaves, one joins with fresh data, or both. */
export interface MemberRequest {
  leave?: string;
  join?: string;
}
