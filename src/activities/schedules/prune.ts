import { summarize, type Pruning } from '../../model/backups/pruning.js';
import { judge, type Policy } from '../../model/backups/retention.js';
import type { SnapshotStore } from '../store/store.js';

/** The store looks at its leases again before each batch. */
const BATCH = 200;

/** Oldest first. What is left of an interrupted prune is judged the same again. */
export async function prune(store: SnapshotStore, policy: Policy, signal?: AbortSignal): Promise<Pruning> {
  const entries = await store.entries();
  const verdicts = judge(entries, policy);
  const doomed = new Set(verdicts.flatMap(({ name, kept }) => (kept ? [] : name)));
  const left = entries.filter(({ name }) => doomed.has(name));
  const spared: string[] = [];
  while (left.length > 0) {
    signal?.throwIfAborted();
    spared.push(...(await store.deleteEntries(left.splice(-BATCH).reverse())));
  }
  const reason = 'it came into use meanwhile';
  return summarize(verdicts.map((one) => (spared.includes(one.name) ? { ...one, kept: true, reason } : one)));
}
