import { labelOf } from '../../model/contents/changes.js';
import { matches, type Filter } from '../../model/contents/filter.js';
import { COMPACTION_KEY, folderOfKey, type Catalog } from '../../model/contents/items.js';
import { enter, type Fate, type PartTally } from '../../model/contents/part-tally.js';
import { entriesOf, type Entry } from '../snapshots/entries.js';
import { batchesOf } from '../etcd/batches.js';
import type { MemberKeys, Pair } from '../etcd/keys.js';
import { inParallel } from '../store/in-parallel.js';

/** Within etcd's limits on a request, and small enough not to hold up other clients' writes. */
const BATCH = { keys: 64, bytes: 256 * 1024 };

export interface KeyWork {
  plainPath: string;
  catalog: Catalog;
  only: Filter;
  overwrite: boolean;
  keys: MemberKeys;
  /** Without it nothing is written. It is the revision before the first attempt, whose writes count as this one's. */
  since?: bigint;
  onFate: (fate: Fate, key: Buffer) => void;
  /** Called between batches. It throws if the work must end. */
  onPause: () => Promise<void>;
}

function whySkipped({ prefix }: Catalog, key: string, entry: Entry): string | undefined {
  // Without its lease it would never expire, and a lock would be held for ever.
  if (entry.isLeased) return 'keys held by a lease';
  const isOwn =
    prefix !== undefined && [`${prefix}/`, '/bootstrap/', COMPACTION_KEY].some((start) => key.startsWith(start));
  return isOwn ? "Kubernetes' own records" : undefined;
}

async function settle({ keys, overwrite, since }: KeyWork, batch: Pair[]): Promise<Fate[]> {
  const states = await keys.revisionsOf(batch.map(({ key }) => key));
  const choices = await inParallel(
    [...batch.entries()],
    async ([index, pair]): Promise<{ fate: Fate; isDue?: true }> => {
      const live = states[index];
      if (!live) return { fate: 'created', isDue: true };
      const isRecent = since !== undefined && live.modified > since;
      if (!overwrite && !isRecent) return { fate: 'kept' };
      // What a client has written since the restore began was in no plan.
      if (!(await keys.hasValue(pair)))
        return overwrite && !isRecent ? { fate: 'overwritten', isDue: true } : { fate: 'kept' };
      if (!isRecent) return { fate: 'kept' };
      return { fate: live.created > since ? 'created' : overwrite ? 'overwritten' : 'kept' };
    },
  );

  const due = since === undefined ? [] : batch.filter((_, index) => choices[index]?.isDue);
  const written = due.length > 0 ? await keys.put(due, { onlyIfMissing: !overwrite }) : [];
  const beaten = new Set(due.filter((_, index) => !written[index]));
  return batch.map((pair, index) => (beaten.has(pair) ? 'kept' : choices[index]!.fate));
}

/** Streams the chosen keys that are no Kubernetes objects from a snapshot to a member, a batch at a time. */
export async function restoreKeys(work: KeyWork, tally: PartTally): Promise<void> {
  const waiting: Pair[] = [];
  async function drain(): Promise<void> {
    for (const batch of batchesOf(waiting.splice(0), BATCH)) {
      await work.onPause();
      for (const [index, fate] of (await settle(work, batch)).entries()) {
        const { key } = batch[index]!;
        enter(tally[fate], key.toString(), labelOf({ prefix: folderOfKey(key.toString()) }));
        work.onFate(fate, key);
      }
    }
  }

  await entriesOf(
    work.plainPath,
    drain,
  )((entry) => {
    const item = work.catalog.itemAt(entry.key.toString());
    if (item.object || !matches(work.only, item)) return;
    const reason = whySkipped(work.catalog, item.key, entry);
    if (reason) enter(tally.skipped, item.key, reason);
    else waiting.push({ key: Buffer.from(entry.key), value: Buffer.from(entry.value) });
  });
  await drain();
}
