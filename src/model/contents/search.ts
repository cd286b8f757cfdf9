import { nearestFew, quoted } from '../documents/suggest.js';
import type { Finding } from '../errors.js';
import { listOf } from '../units.js';
import { filterOfName, Sieve, type Filter } from './filter.js';
import type { Item } from './items.js';

const MAX_CANDIDATES = 50_000;
const NAMES_SUGGESTED = 5;

/** Looks for a filter's matches, or for a word: KIND/NAME, KIND/NAMESPACE/NAME, or a whole key. */
export class Search {
  private readonly sieve?: Sieve;
  private readonly keys = new Set<string>();
  private sawObjects = false;

  constructor(private readonly wanted: Filter | string) {
    const filter = typeof wanted === 'string' ? filterOfName(wanted) : wanted;
    this.sieve = filter && new Sieve(filter);
  }

  finds(item: Item): boolean {
    this.sawObjects ||= item.object !== undefined;
    if (this.keys.size < MAX_CANDIDATES) this.keys.add(item.key);
    return item.key === this.wanted || (this.sieve?.passes(item) ?? false);
  }

  unmatched(place: string): Finding[] {
    const { wanted, sieve } = this;
    if (typeof wanted !== 'string' || (sieve && this.sawObjects)) return sieve?.unmatched(place) ?? [];
    const names = nearestFew(wanted, [...this.keys], NAMES_SUGGESTED).map(quoted);
    const form = this.sawObjects
      ? 'Name an object as KIND/NAMESPACE/NAME or KIND/NAME.'
      : 'Name a whole key, or prefix=KEY.';
    const remedy = names.length > 0 ? `The nearest: ${listOf(names)}. ${form}` : form;
    return [{ code: 'NOTHING_MATCHES', message: `There is no key ${quoted(wanted)} in ${place}.`, remedy }];
  }
}
