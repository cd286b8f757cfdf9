import type { PlacedFile } from '../model/host-file.js';
import type { SavedServer } from '../model/site/site.js';
import type { Probe } from './host/probe.js';

/** One host's files, by path. They are secret, so they stay within an activity. */
export type Files = Map<string, PlacedFile>;

/** What a host needs before it can take a saved server's place. */
export interface Needs {
  /** `path` is where the saved server had it. `takesOlderData` allows the next minor version. */
  programs: { name: string; path?: string; version?: string; takesOlderData: boolean }[];
  /** Without a unit, the operator's own commands run it. */
  units: (string | undefined)[];
  account?: string;
  /** Patterns of a cluster's data. */
  data: string[];
  /** Patterns of files that only a host of some cluster has. */
  traces: string[];
}

export interface WorkerContext {
  nodeName: string;
  /** A server that runs the API, as it is on its new host. */
  server: { address: string; saved: SavedServer; files: Files };
  /** A client certificate and its key, from the CA whose certificate is given. */
  issue(ca: string, commonName: string, organization: string): Promise<{ cert: string; key: string }>;
}

export interface WorkerRebuilding {
  unit: string;
  /** The files that say where a worker's servers are, and its copy of the cluster's CA. Nothing for a blank host. */
  own(probe: Probe): Promise<{ settings: string[]; caFile: string } | undefined>;
  /** The files that make a blank host that Node. */
  fresh(context: WorkerContext): Promise<PlacedFile[]>;
}

/** How a cluster's servers are saved, and set up again on other hosts. */
export interface Rebuilding {
  /** What only an encrypted backup keeps, in words. Nothing when no secret is needed. */
  secrets(server: SavedServer): string | undefined;
  /** The files and folders that make a host this server. Not all of them need exist. */
  keeps(server: SavedServer, probe: Probe): Promise<string[]>;
  needs(server: SavedServer): Needs;
  /** For a backup that has no files: what discovery found, as files. Absent where that is not enough. */
  improvise?(server: SavedServer): PlacedFile[];
  /** The last changes, once addresses and certificates are new. */
  adapt(server: SavedServer, files: Files, hostname: string): PlacedFile[];
  /** The URL at which the server was told that the API is. */
  endpoint?(files: Files): string | undefined;
  workers?: WorkerRebuilding;
  /** API paths of the ConfigMaps that name the old addresses, and of the pods that have to read them again. */
  objects?: { configMaps: string[]; pods: string[] };
}

export function textIn(files: Files, path: string): string | undefined {
  const content = files.get(path)?.content;
  return typeof content === 'string' ? content : undefined;
}

/** A unit that an administrator wrote, and its drop-ins. */
export const unitFiles = (unit: string): string[] => [`/etc/systemd/system/${unit}`, `/etc/systemd/system/${unit}.d`];
