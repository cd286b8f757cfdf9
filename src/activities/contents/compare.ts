import { createHash } from 'node:crypto';
import { Tally, type Changes, type Effect } from '../../model/contents/changes.js';
import type { Sieve } from '../../model/contents/filter.js';
import type { Catalog, Item } from '../../model/contents/items.js';
import { LiveKeys } from '../snapshots/live-keys.js';
import { itemOf, type Entries, type Entry } from '../snapshots/entries.js';

/** Stands for a key together with its content. */
type Stamp = (entry: Entry) => Buffer;

export const byValue: Stamp = ({ key, value }) =>
  createHash('sha256').update(`${key.length}:`).update(key).update(value).digest();

/** Needs no values. It holds only within one cluster's history, and takes a rewrite of the same value for a change. */
export const byRevision: Stamp = ({ key, modRevision }) => Buffer.concat([Buffer.from(`${modRevision}:`), key]);

export interface Comparison {
  snapshot: Entries;
  /** What the snapshot would replace. It is read once. */
  present: Entries;
  catalog: Catalog;
  stamp: Stamp;
  sieve?: Sieve;
  withChurn?: boolean;
  onDifference?: (effect: Effect, item: Item) => void;
}

/** Keeps fingerprints and no key or value, so that its memory is some tens of bytes for each key. */
export async function compare(comparison: Comparison): Promise<Changes> {
  const { snapshot, present, catalog, stamp, sieve, withChurn, onDifference } = comparison;
  const tally = new Tally();
  const isWanted = (entry: Entry): boolean => {
    const item = (sieve || catalog.prefix !== undefined) && itemOf(catalog, entry);
    return !item || !sieve || sieve.passes(item);
  };
  const count = (effect: Effect, entry: Entry): void => {
    const item = itemOf(catalog, entry);
    if (!withChurn && catalog.isChurn(item, entry.isLeased)) return void tally.churn++;
    tally.add(effect, item);
    onDifference?.(effect, item);
  };

  const [unmatched, stamps] = [new LiveKeys(), new LiveKeys()];
  await snapshot((entry) => {
    if (!isWanted(entry)) return;
    unmatched.add(entry.key);
    stamps.add(stamp(entry));
  });
  await present((entry) => {
    if (sieve && !isWanted(entry)) return;
    if (!unmatched.has(entry.key)) return count('vanish', entry);
    unmatched.set(entry.key, false);
    if (!stamps.has(stamp(entry))) count('change', entry);
  });
  if (unmatched.count > 0) await snapshot((entry) => unmatched.has(entry.key) && count('comeBack', entry));
  return tally.changes();
}
