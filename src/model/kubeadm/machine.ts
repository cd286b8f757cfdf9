import type { Addressing } from '../build/address.js';
import type { Permit } from '../permit.js';
import type { ClusterRecord } from '../record.js';
import type { Taint } from '../spec/kubeadm.js';

export type CgroupDriver = 'systemd' | 'cgroupfs';

/** What a host has of Kubernetes, whether or not it is in a cluster. */
export interface Machine extends Addressing {
  arch: string;
  isRoot: boolean;
  hasSystemd: boolean;
  /** What its kubelet calls it, or would. */
  nodeName: string;
  /** The files that it has of some cluster. */
  traces: string[];
  /** Refloat began to join or to reset it, and did not finish. */
  isUnfinished: boolean;
  caSha256?: string;
  /** It has an API server's manifest. */
  isServer: boolean;
  /** The names of that one's flags. */
  apiFlags?: string[];
  /** Those that it has. */
  programs: Partial<Record<'kubeadm' | 'kubelet' | 'kubectl', { path: string; version: string }>>;
  runtime: 'working' | 'stopped' | 'absent';
  /** Of a runtime that works, and does not tell the kubelet by itself. */
  cgroupDriver?: CgroupDriver;
  permit?: Permit;
  record?: ClusterRecord;
}

/** What Refloat has put on a Node, so that it can take away what the spec no longer has. */
export interface Managed {
  group?: string;
  labels: string[];
  taints: string[];
}

export interface NodeView {
  name: string;
  providerId?: string;
  addresses: string[];
  isReady: boolean;
  isServer: boolean;
  /** The kubelet's. */
  version: string;
  /** Only those in `managed`. Feature discovery alone gives a Node kilobytes of others, too many for one payload. */
  labels: Record<string, string>;
  taints: Taint[];
  managed?: Managed;
  /** A drain of Refloat's has cordoned it. */
  isDrained: boolean;
}

/** What kubeadm would write a control plane's manifests from. Flags are given by name, since values may be secret. */
export interface Recorded {
  apiFlags: string[];
  etcdFlags: string[];
  etcdDataDir: string;
}

/** What the cluster's API says. */
export interface ApiView {
  nodes: NodeView[];
  /** The rest is from kubeadm's own record of the cluster. */
  version?: string;
  endpoint?: string;
  pods?: string;
  services?: string;
  /** It names etcd's image, so an upgrade leaves etcd as it is. */
  pinsEtcd: boolean;
  etcdEndpoints?: string[];
  recorded?: Recorded;
}

export const providerIdOf = (cluster: string, host: string): string =>
  `refloat://${encodeURIComponent(cluster)}/${encodeURIComponent(host)}`;
