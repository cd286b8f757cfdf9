import type { Validity } from './certificates/inventory.js';

export const KUBERNETES_DISTRIBUTIONS = ['kubeadm', 'rke2', 'k3s'] as const;
export type KubernetesDistribution = (typeof KUBERNETES_DISTRIBUTIONS)[number];
export type DistributionName = KubernetesDistribution | 'etcd';

/** What to look for on a cluster's hosts. */
export interface Layout {
  distribution: DistributionName;
  /** With an external etcd: the hosts of each kind, by name. A host may be of both. */
  external?: { etcd: string[]; controlPlane: string[] };
}

export interface ApiEndpoint {
  /** Dialled from the host itself. */
  url: string;
  /** An administrator's kubeconfig, on the host. */
  kubeconfig: string;
}

/** How Kubernetes runs on one server, discovered from its disk. Holds no secret, and paths are the host's. */
export interface KubernetesSettings {
  nodeName: string;
  /** Such as 1.33.4 or 1.33.4+rke2r1. Absent when only an image's digest names it. */
  version?: string;
  /** The unit that starts everything else: the kubelet, or the distribution's own. */
  unit: string;
  /** Absent on a server that runs etcd alone. */
  api?: ApiEndpoint;
  /** The API server's EncryptionConfiguration, unless the distribution keeps that inside each snapshot. */
  encryptionConfig?: string;
  caFile: string;
  certificateFiles: string[];
  /** Where the distribution puts the snapshots that it takes by itself. */
  snapshotDir?: string;
  /** What the distribution's scripts need to know, by the name of their variable. */
  variables: Record<string, string>;
}

export interface KubernetesFacts {
  /** Milliseconds since 1970, by the host's clock. */
  clock: number;
  held: boolean;
  unitRunning: boolean;
  /** Of the CA's certificate. It tells a worker in a pod which cluster it runs in. */
  caSha256?: string;
}

export interface KubernetesServer {
  settings: KubernetesSettings;
  facts: KubernetesFacts;
  /** Those of `certificateFiles` that exist. */
  certificates: Validity[];
}

/** How a worker, or an agent, runs. */
export interface WorkerSettings {
  nodeName: string;
  unit: string;
  variables: Record<string, string>;
}

/** What a snapshot says of the Kubernetes cluster that it was taken from. */
export interface KubernetesContents {
  version?: string;
  nodes: string[];
  /** RKE2 and k3s keep their keys under the server token, and name the entry by the start of that token's hash. */
  tokenHashes: string[];
  /** The API server's `--etcd-prefix`, unless it is the usual one. */
  etcdPrefix?: string;
  /** Some value is encrypted, if only in an old revision. */
  encrypted?: boolean;
}

export interface ClusterNode {
  name: string;
  addresses: string[];
  labels: Record<string, string>;
  ready: boolean;
}

/** What became of one worker in a restore. */
export interface WorkerOutcome {
  host: string;
  nodeName?: string;
  state: 'restarted' | 'left stopped' | 'failed';
  problem?: string;
  /** It has been given a token that outranks its own settings. */
  keepsToken?: boolean;
}
