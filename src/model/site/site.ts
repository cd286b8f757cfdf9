import { z } from 'zod';
import type { KubernetesSettings } from '../kubernetes.js';
import type { MemberSettings } from '../member.js';
import type { Server } from '../survey.js';

const settings = <Settings>(...names: string[]): z.ZodType<Settings> =>
  z.custom<Settings>((value) => typeof value === 'object' && value !== null && names.every((name) => name in value));

const savedServer = z.object({
  host: z.string(),
  address: z.string(),
  etcd: settings<MemberSettings>('name', 'service', 'dataDir', 'peerUrls', 'flags').optional(),
  kubernetes: settings<KubernetesSettings>('nodeName', 'unit', 'variables').optional(),
});

/** Kept beside each snapshot, unencrypted: the cluster's documents, and what discovery found on its servers. */
export const siteSchema = z.object({
  version: z.literal(1),
  cluster: z.string(),
  documents: z.array(z.unknown()),
  servers: z.array(savedServer),
});

export type Site = z.infer<typeof siteSchema>;
export type SavedServer = z.infer<typeof savedServer>;

/** Each old address or name, with what takes its place. */
export type Renames = Record<string, string>;

/** A host with the programs and no cluster, which is to take a saved server's place. */
export interface Newcomer extends Server {
  saved: SavedServer;
  hostname: string;
  /** Of its network interfaces. */
  addresses: string[];
  /** Programs that are not where the saved server had them. */
  programs: Renames;
  /** Saved files that a package has put on this host too, and that are left alone. */
  packaged: string[];
  /** The account that etcd ran as, if this host lacks it. */
  newAccount?: string;
}

/** How a saved cluster goes onto other hosts. It holds no secret. */
export interface Relocation {
  newcomers: Newcomer[];
  /** By the name of each worker's Host: the names and addresses that its Node may have had. */
  formerWorkers: Record<string, string[]>;
  renames: Renames;
  /** Whether the servers' own files were saved, and not only what discovery had found. */
  hasFiles: boolean;
  /** What signs the servers' certificates. Absent when they have none to sign. */
  authority?: 'saved' | 'new';
  /** Where the saved servers were told that the API is. */
  endpoint?: string;
  /** Saved members whose peer port still answers at the old address. */
  survivors: string[];
  /** How many members were saved. */
  members: number;
}
