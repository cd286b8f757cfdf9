import { describesThePresent, needsOf, type Candidate } from '../../model/contents/choices.js';
import { Sieve, type Filter } from '../../model/contents/filter.js';
import { nameOf, type Catalog, type Item } from '../../model/contents/items.js';
import { emptyTally, enter, type Listing } from '../../model/contents/part-tally.js';
import { refuseIfAny } from '../../model/errors.js';
import type { Entries } from '../snapshots/entries.js';
import { unreadFindings, type ObjectReader } from '../contents/object-reader.js';
import { select } from '../contents/select.js';

export interface Found {
  candidates: Candidate[];
  /** Those that were not even decoded. */
  skipped: Listing;
  hasKeys: boolean;
}

/** The objects that a filter chooses in a snapshot, decoded, and those that they need. */
export async function findCandidates(
  snapshot: { name: string; entries: Entries; catalog: Catalog },
  only: Filter,
  reader: ObjectReader,
): Promise<Found> {
  const { name, entries, catalog } = snapshot;
  const sieve = new Sieve(only);
  const found: Found = { candidates: [], skipped: emptyTally().skipped, hasKeys: false };

  async function add(isChosen: (item: Item) => boolean, isDependency: boolean): Promise<void> {
    const stored = await select(entries, catalog, isChosen);
    refuseIfAny(sieve.unmatched(name));
    const readings = await reader.readAll(stored);
    refuseIfAny(unreadFindings(readings));
    for (const { item, object } of readings) {
      found.candidates.push({
        name: nameOf(item),
        plural: item.object!.resource.plural,
        object: object!,
        isDependency,
      });
    }
  }

  await add((item) => {
    if (!sieve.passes(item)) return false;
    found.hasKeys ||= !item.object;
    if (!item.object || !describesThePresent(item.object.resource)) return item.object !== undefined;
    enter(found.skipped, nameOf(item), 'Events, Leases, Nodes and the like');
    return false;
  }, false);

  const needed = new Set(found.candidates.flatMap(needsOf).map((one) => `${one.type}/${one.name}`));
  for (const candidate of found.candidates) needed.delete(candidate.name);
  if (needed.size > 0) await add((item) => item.object !== undefined && needed.has(nameOf(item)), true);
  return found;
}
