import type { Catalog, Item } from '../../model/contents/items.js';
import { RefloatError } from '../../model/errors.js';
import { formatBytes } from '../../model/units.js';
import { itemOf, type Entries, type Entry } from '../snapshots/entries.js';

/** Decoded, they take several times as much. */
const MAX_BYTES = 128 * 1024 ** 2;
const MAX_ITEMS = 100_000;

/** A key with its value, which outlives the walk. */
export interface Stored {
  item: Item;
  key: Buffer;
  value: Buffer;
}

/** Copies the chosen values out of a snapshot, in the order of their keys. */
export async function select(
  entries: Entries,
  catalog: Catalog,
  isChosen: (item: Item, entry: Entry) => boolean,
): Promise<Stored[]> {
  const chosen: Stored[] = [];
  let bytes = 0;
  await entries((entry) => {
    const item = itemOf(catalog, entry);
    if (!isChosen(item, entry)) return;
    const value = Buffer.from(entry.value);
    chosen.push({ item, key: Buffer.from(entry.key), value });
    if ((bytes += value.length) <= MAX_BYTES && chosen.length <= MAX_ITEMS) return;
    throw new RefloatError({
      code: 'SELECTION_TOO_LARGE',
      message: `More is chosen than can be read at once: the limit is ${MAX_ITEMS} objects, or ${formatBytes(MAX_BYTES)}.`,
      remedy: 'Narrow it with --only, and take one namespace or kind at a time.',
    });
  });
  return chosen.sort((a, b) => a.key.compare(b.key));
}
