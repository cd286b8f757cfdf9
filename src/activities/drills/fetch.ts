import { isDamage, mismatch } from '../../model/drills/verdict.js';
import { findingsOf, RefloatError, type Finding } from '../../model/errors.js';
import type { AnyCluster } from '../../model/resources.js';
import { LATEST, type Manifest } from '../../model/snapshot.js';
import { beginUse } from '../backups/leases.js';
import { scratchFolder } from '../backups/scratch.js';
import { requireStore } from '../store/store-of.js';
import type { Transfer } from '../snapshots/transfer.js';
import { entryNamed, unknownSnapshot } from '../store/locate.js';
import type { SnapshotStore, StoreEntry } from '../store/store.js';
import { verifySnapshot } from '../store/verify.js';

export interface Drilled {
  operation: string;
  cluster: AnyCluster;
  manifest: Manifest;
}

export type Chosen = { name: string } & ({ manifest: Manifest } | { fault: Finding });

/** `latest` is the newest even when that is damaged, which is what a drill is there to find. */
async function entryOf(store: SnapshotStore, wanted: string): Promise<StoreEntry> {
  const entry = wanted === LATEST ? (await store.entries())[0] : await entryNamed(store, wanted);
  if (entry) return entry;
  if (wanted !== LATEST) throw await unknownSnapshot(store, wanted);
  const message = `There is nothing to drill, since ${store.location} holds no snapshot.`;
  throw new RefloatError({ code: 'STORE_EMPTY', message, remedy: 'Run `refloat snapshot save` first.' });
}

/** Finds the snapshot in the store, and leases it. */
export async function choose(operation: string, cluster: AnyCluster, wanted: string): Promise<Chosen> {
  const { name, path, manifest, problem } = await entryOf(requireStore(cluster), wanted);
  if (problem && isDamage(problem)) return { name, fault: problem };
  if (problem || !manifest) throw new RefloatError(problem ?? []);
  await beginUse(operation, cluster, { name, path, manifest });
  return { name, manifest };
}

/** Gives a verified plain file on this worker, or the snapshot's own fault. Any other failure is thrown. */
export async function fetchVerified(
  { operation, cluster, manifest }: Drilled,
  transfer: Transfer,
): Promise<{ plainPath: string } | { fault: Finding }> {
  const store = requireStore(cluster);
  const { name } = manifest;
  const fetch = (dir: string, options: Transfer): Promise<string> => store.fetch(manifest, dir, options);
  try {
    const located = { name, path: store.pathOf(manifest), manifest, fetch };
    const { plainPath, facts } = await verifySnapshot(located, await scratchFolder(operation), transfer);
    return facts.revision === manifest.revision ? { plainPath } : { fault: mismatch(manifest, facts) };
  } catch (error) {
    const fault = findingsOf(error).find(isDamage);
    // A file that is missing may be the worker's copy, or be gone with the whole snapshot.
    if (!fault || (fault.code === 'SNAPSHOT_MISSING' && !(await store.entry(name))?.problem)) throw error;
    return { fault };
  }
}
