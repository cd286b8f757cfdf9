import { isDatedAhead, ofCluster } from '../../model/backups/freshness.js';
import { isDamage, mismatch } from '../../model/drills/verdict.js';
import { findingsOf, RefloatError, type Finding } from '../../model/errors.js';
import type { AnyCluster } from '../../model/resources.js';
import { LATEST, type Manifest } from '../../model/snapshot.js';
import { beginUse } from '../backups/leases.js';
import { scratchFolder } from '../backups/scratch.js';
import { requireStore } from '../store/store-of.js';
import type { Transfer } from '../snapshots/transfer.js';
import { companionFinding, problemsOf } from '../store/entries.js';
import { entryNamed, unknownSnapshot } from '../store/locate.js';
import type { SnapshotStore, StoreEntry } from '../store/store.js';
import { verifySnapshot } from '../store/verify.js';

export interface Drilled {
  operation: string;
  cluster: AnyCluster;
  manifest: Manifest;
}

export interface Wanted {
  operation: string;
  cluster: AnyCluster;
  wanted: string;
  /** Refloat's id for the cluster, where it is known. */
  clusterId?: string;
}

/** `isShared` says that `latest` was chosen among the snapshots of several clusters. */
export type Chosen = { name: string; isShared: boolean } & ({ manifest: Manifest } | { fault: Finding });

/** `latest` is the newest even when that is damaged, which is what a drill is there to find. */
async function candidatesFor(store: SnapshotStore, { wanted, clusterId }: Wanted): Promise<StoreEntry[]> {
  if (wanted !== LATEST) {
    const entry = await entryNamed(store, wanted);
    if (entry) return [entry];
    throw await unknownSnapshot(store, wanted);
  }
  const all = await store.entries();
  const entries = ofCluster(all, clusterId).filter(({ time }) => !isDatedAhead(time, Date.now()));
  if (entries.length > 0) return entries;
  const held = all.length === 0 ? 'no snapshot' : 'only snapshots of another cluster, or dated in the future';
  const message = `There is nothing to drill, since ${store.location} holds ${held}.`;
  throw new RefloatError({ code: 'STORE_EMPTY', message, remedy: 'Run `refloat snapshot save` first.' });
}

/** Finds the snapshot in the store, and leases it. */
export async function choose(request: Wanted): Promise<Chosen> {
  const { operation, cluster } = request;
  const entries = await candidatesFor(requireStore(cluster), request);
  const isShared = new Set(entries.flatMap((one) => one.manifest?.cluster.id ?? [])).size > 1;
  const { name, path, manifest, problem } = entries[0]!;
  if (problem && isDamage(problem)) return { name, isShared, fault: problem };
  if (problem || !manifest) throw new RefloatError(problem ?? []);
  await beginUse(operation, cluster, { name, path, manifest });
  return { name, isShared, manifest };
}

/** Gives a verified plain file on this worker, or the snapshot's own fault. Any other failure is thrown. */
export async function fetchVerified(
  { operation, cluster, manifest }: Drilled,
  transfer: Transfer,
): Promise<{ plainPath: string } | { fault: Finding }> {
  const store = requireStore(cluster);
  const { name } = manifest;
  const fetch = (dir: string, options: Transfer): Promise<string> => store.fetch(manifest, dir, options);
  let isDataWhole = false;
  try {
    const located = { name, path: store.pathOf(manifest), manifest, fetch };
    const { plainPath, facts } = await verifySnapshot(located, await scratchFolder(operation), transfer);
    if (facts.revision !== manifest.revision) return { fault: mismatch(manifest, facts) };
    isDataWhole = true;
    await store.readSite(manifest);
    await store.readSecrets(manifest);
    return { plainPath };
  } catch (error) {
    const fault = findingsOf(error).find(isDamage);
    if (!fault) throw error;
    // A file that is missing may be the worker's copy, or be gone with the whole snapshot.
    if (fault.code === 'SNAPSHOT_MISSING') {
      const entry = await store.entry(name);
      if (!entry || (isDataWhole ? problemsOf(entry).length === 0 : !entry.problem)) throw error;
    }
    return { fault: isDataWhole ? companionFinding(fault) : fault };
  }
}
