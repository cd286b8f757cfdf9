import type { Host } from '../resources.js';

export type Role = 'controlPlane' | 'worker' | 'etcd';

export interface Network {
  device: string;
  /** The host's address with the network's prefix length, as in 10.0.0.5/24. */
  cidr: string;
}

/** The kubeadm node that a host already is. */
export interface NodeFacts {
  /** A digest of its cluster's CA, which tells one cluster from another. */
  authority: string;
  hasApiServer: boolean;
  /** Where its admin.conf finds the API. */
  server?: string;
  version?: string;
  allowsSwap: boolean;
}

export interface HostFacts {
  host: string;
  system: string;
  kernel: string;
  /** As releases name it, such as amd64. */
  arch: string;
  isRoot: boolean;
  hasSystemd: boolean;
  cpus: number;
  memoryBytes: number;
  swapBytes: number;
  space: { folder: string; freeBytes: number };
  disks: string[];
  /** What the Host's `disk` is there. */
  namedDisk?: 'disk' | 'partition' | 'missing';
  macs: string[];
  networks: Network[];
  /** The addresses that the Host's name has there. */
  resolved: string[];
  routeDevice?: string;
  modules: Record<string, 'loaded' | 'loadable' | 'missing'>;
  forwards: boolean;
  cgroups: { version: 1 | 2; controllers: string[] };
  busyPorts: number[];
  /** How far its clock is ahead of the worker's, in milliseconds. A round trip only gives bounds. */
  clockAhead: { least: number; most: number };
  machineId?: string;
  productUuid?: string;
  node?: NodeFacts;
  fdatasync?: { p99Ms: number; samples: number } | { fault: string };
}

/** A host, and what it is or would be. One with no role is in a list that names no cluster. */
export interface Placed {
  host: Host;
  role?: Role;
  /** It has that role already. */
  stays: boolean;
}

export interface Examined extends Placed {
  facts: HostFacts;
}

export interface Dial {
  from: string;
  address: string;
  port: number;
  /** Also find out whether a Kubernetes API answers. */
  identify?: boolean;
}

export interface Answer {
  /** A refusal comes from a machine, and so shows that one is there. */
  state: 'api' | 'open' | 'refused' | 'silent' | 'untested';
  reason?: string;
}
