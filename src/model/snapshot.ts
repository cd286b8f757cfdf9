import { z } from 'zod';
import { quoted } from './documents/suggest.js';
import { RefloatError } from './errors.js';
import type { KubernetesContents } from './kubernetes.js';
import type { Decimal } from './member.js';

/** What a snapshot file says of itself. */
export interface SnapshotFacts {
  /** Of the plain, unpacked file. */
  bytes: number;
  sha256: string;
  /** False for a `db` file copied from a data folder, which ends in no checksum. */
  hasChecksum: boolean;
  /** The revision that etcd would serve from it, which a compaction can put above that of its newest key. */
  revision: Decimal;
  /** Live keys, as a client would count them. */
  keyCount: number;
  /** The cluster's major and minor version, such as 3.5. */
  clusterVersion?: string;
  members: { id: Decimal; name: string; peerUrls: string[] }[];
  authEnabled: boolean;
  alarms: string[];
  /** Absent unless it holds a Kubernetes cluster. */
  kubernetes?: KubernetesContents;
}

const decimal = z.string().regex(/^[0-9]+$/);

const companion = z.object({ size: z.int(), sha256: z.string() });

/** Stored beside each snapshot. Fields may be added within a version, so unknown ones are ignored. */
export const manifestSchema = z.object({
  version: z.literal(1),
  name: z.string(),
  createdAt: z.iso.datetime(),
  operation: z.string(),
  cluster: z.object({ name: z.string(), id: z.string(), etcdClusterId: decimal }),
  sourceHost: z.string(),
  members: z.array(z.object({ id: decimal, name: z.string(), peerUrls: z.array(z.string()) })),
  revision: decimal,
  keyCount: z.int(),
  etcdVersion: z.string(),
  kubernetes: z.object({ distribution: z.string(), version: z.string().optional() }).optional(),
  /** Of the plain snapshot. */
  size: z.int(),
  sha256: z.string(),
  compression: z.literal('gzip').optional(),
  encryption: z.object({ recipients: z.array(z.string()) }).optional(),
  /** Of the file in the store, when that is compressed or encrypted. */
  storedSize: z.int().optional(),
  /** The files beside it, as they are stored. */
  site: companion.optional(),
  secrets: companion.optional(),
  /** Which of the cluster's secrets are kept with it, and which are not. */
  kept: z.object({ secrets: z.array(z.string()), missing: z.array(z.string()) }).optional(),
});

export type Manifest = z.infer<typeof manifestSchema>;

/** The outcome of restoring a stored snapshot into a scratch etcd. */
export const drillSchema = z.object({
  version: z.literal(1),
  at: z.iso.datetime(),
  operation: z.string(),
  passed: z.boolean(),
  durationMs: z.int(),
  /** Why it failed. */
  problem: z.object({ code: z.string(), message: z.string() }).optional(),
});

export type Drill = z.infer<typeof drillSchema>;

/** Stands for the newest snapshot in a store. */
export const LATEST = 'latest';

const MAX_NAME_BYTES = 200;

/** Why `name` cannot be a snapshot's, and so part of a file's. */
export function snapshotNameFault(name: string): string | undefined {
  if (name.trim() === '') return 'it is blank';
  if (name === LATEST) return 'that word stands for the newest snapshot';
  if (/[/\\]/.test(name)) return 'it has a slash';
  if (/[\p{Cc}\p{Cs}]/u.test(name)) return 'it has a control character';
  if (name !== name.trim()) return 'it begins or ends with a space';
  if (name.startsWith('.')) return 'it begins with a dot';
  if (new TextEncoder().encode(name).length > MAX_NAME_BYTES) return `it is longer than ${MAX_NAME_BYTES} bytes`;
  return undefined;
}

export function checkSnapshotName(name: string): void {
  const fault = snapshotNameFault(name);
  if (fault === undefined) return;
  throw new RefloatError({
    code: 'SNAPSHOT_NAME_INVALID',
    message: `A snapshot cannot be named ${quoted(name)}: ${fault}.`,
    remedy: 'Choose a name such as before-upgrade.',
  });
}
