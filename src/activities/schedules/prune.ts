import { summarize, type Pruning } from '../../model/backups/pruning.js';
import { judge, type Policy, type Verdict } from '../../model/backups/retention.js';
import { findingsOf } from '../../model/errors.js';
import type { SnapshotStore } from '../store/store.js';

const DELETED_AT_ONCE = 8;

/** An operation may have taken it up since the store was listed. */
async function deleteUnlessUsed(store: SnapshotStore, verdict: Verdict): Promise<void> {
  try {
    await store.delete(verdict.name);
  } catch (error) {
    if (!findingsOf(error).some(({ code }) => code === 'SNAPSHOT_IN_USE')) throw error;
    Object.assign(verdict, { kept: true, reason: 'an operation is using it' });
  }
}

/** Oldest first. What is left of an interrupted prune is judged the same again. */
export async function prune(store: SnapshotStore, policy: Policy, signal?: AbortSignal): Promise<Pruning> {
  const verdicts = judge(await store.entries(), policy);
  const doomed = verdicts.filter(({ kept }) => !kept);
  while (doomed.length > 0) {
    signal?.throwIfAborted();
    const batch = doomed.splice(-DELETED_AT_ONCE).map((verdict) => deleteUnlessUsed(store, verdict));
    await Promise.allSettled(batch);
    await Promise.all(batch);
  }
  return summarize(verdicts);
}
