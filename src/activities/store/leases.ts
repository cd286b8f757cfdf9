import { createHash } from 'node:crypto';
import { z } from 'zod';
import { RefloatError } from '../../model/errors.js';
import { quoted } from '../../model/documents/suggest.js';
import { listOf } from '../../model/units.js';
import { inParallel } from './in-parallel.js';
import { jsonFile, parseJson } from './manifests.js';
import type { Item, Shelf } from './shelf.js';
import type { StoreEntry } from './store.js';

const LEASE_FILE = /^\.lease-[0-9a-f]{16}-[0-9a-f]{16}$/;
const leaseSchema = z.object({ name: z.string(), operation: z.string(), until: z.number() });

export type Lease = z.infer<typeof leaseSchema>;

const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16);
const prefixOf = (operation: string): string => `.lease-${hashOf(operation)}-`;

export function writeLease(shelf: Shelf, lease: Lease): Promise<void> {
  return shelf.write(prefixOf(lease.operation) + hashOf(lease.name), jsonFile(lease));
}

export async function removeLeases(shelf: Shelf, operation: string): Promise<void> {
  for (const file of (await shelf.list(prefixOf(operation))).keys()) await shelf.remove(file);
}

/** The leases among `files` that have not run out. With `sweep`, the others are removed. */
export async function readLeases(shelf: Shelf, files: Map<string, Item>, { sweep = false } = {}): Promise<Lease[]> {
  const leaseFiles = [...files.keys()].filter((file) => LEASE_FILE.test(file));
  const leases = await inParallel(leaseFiles, async (file) => {
    const lease = leaseSchema.safeParse(parseJson(await shelf.read(file))).data;
    if (lease === undefined) return [];
    if (lease.until > Date.now()) return [lease];
    if (sweep) await shelf.remove(file);
    return [];
  });
  return leases.flat();
}

export function refuseIfInUse({ name, usedBy }: StoreEntry): void {
  if (usedBy.length === 0) return;
  throw new RefloatError({
    code: 'SNAPSHOT_IN_USE',
    message: `${quoted(name)} is being used by ${listOf(usedBy)}.`,
    remedy: 'Wait for that to end, or cancel it: see `refloat ops`. If it has died, its hold runs out within a day.',
  });
}
