import type { MemberSettings } from '../member.js';
import type { Permit } from '../permit.js';
import type { ClusterRecord } from '../record.js';
import type { GivenArguments } from './arguments.js';

/** A member that reads a file of this name was written by Refloat. */
export const BUILT_SETTINGS = 'refloat.env';

/** What installing or changing a member needs to know of a host, whether or not it has etcd. */
export interface Setup {
  host: string;
  /** As etcd's releases spell it. */
  arch: string;
  isRoot: boolean;
  hasSystemd: boolean;
  /** Milliseconds by which its clock is behind the worker's. */
  clockLag: number;
  /** Its own, without loopback. The one of its default route comes first. */
  addresses: string[];
  hasDefaultRoute: boolean;
  /** What the Host's address resolves to there. */
  resolved: string[];
  busyPorts: number[];
  /** Of the data folder that a member built there would have. */
  folder: { path: string; hasData: boolean; freeBytes: number };
  /** Absent where it has no etcd. */
  arguments?: GivenArguments;
  permit?: Permit;
  record?: ClusterRecord;
}

/** Where a member that Refloat writes keeps its things, and how it is reached. */
export interface Blueprint {
  name: string;
  unit: string;
  user: string;
  binary: string;
  /** Holds its settings, and `pki/`. */
  folder: string;
  dataDir: string;
  walDir?: string;
  peerUrls: string[];
  clientUrl: string;
  listenPeerUrls: string[];
  listenClientUrls: string[];
  ports: number[];
  /** The addresses and DNS names in its certificates. */
  names: string[];
}

/** How a host would be given a member, or the spec's version. */
export interface Fit {
  host: string;
  arch: string;
  binary: string;
  /** Without one, the host keeps the unit, settings and certificates that it has. */
  blueprint?: Blueprint;
}

/** The programs of one release archive, once they have been checked. */
export interface Release {
  version: string;
  arch: string;
  sha256: string;
  /** Where the archive came from. */
  source: string;
}

export function builtSettingsOf({ sources }: MemberSettings): string | undefined {
  return sources.find((path) => path.endsWith(`/${BUILT_SETTINGS}`));
}

export const isBuilt = (settings: MemberSettings): boolean => builtSettingsOf(settings) !== undefined;
