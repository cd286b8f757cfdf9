import { z } from 'zod';
import { nearestFew, quoted } from '../documents/suggest.js';
import type { Finding } from '../errors.js';
import { listOf } from '../units.js';
import { kindOf, type Item, type Resource } from './items.js';

const values = (description: string): z.ZodOptional<z.ZodArray<z.ZodString>> =>
  z.array(z.string().min(1).max(1024)).min(1).max(100).optional().describe(description);

/** An item must match every field that is given, and any one of a field's values. */
export const filterSchema = z.strictObject({
  namespace: values('These namespaces, and what is in them.'),
  kind: values('These kinds, as kubectl names them.'),
  name: values('Objects with these names.'),
  prefix: values('Keys in etcd that begin with one of these.'),
});

export type Filter = z.infer<typeof filterSchema>;
export type Field = keyof Filter;

export const FIELDS = Object.keys(filterSchema.shape) as Field[];

const MAX_CANDIDATES = 50_000;
const NAMES_SUGGESTED = 5;

function spellingsOf({ kind, plural, group, shortName }: Resource): string[] {
  const words = [kind?.toLowerCase() ?? [], plural, shortName ?? []].flat();
  return group ? [...words, ...words.map((word) => `${word}.${group}`)] : words;
}

/** A Namespace counts as being in itself. */
function namespaceOf({ object }: Item): string | undefined {
  return object?.resource.folder === 'namespaces' ? object.name : object?.namespace;
}

const TESTS: Record<Field, (item: Item, value: string) => boolean> = {
  namespace: (item, value) => namespaceOf(item) === value,
  kind: ({ object }, value) => object !== undefined && spellingsOf(object.resource).includes(value.toLowerCase()),
  name: ({ object }, value) => object?.name === value,
  prefix: ({ key }, value) => key.startsWith(value),
};

/** What the operator may have meant, if `value` was a slip for something of this item's. */
const CANDIDATES: Record<Field, (item: Item, value: string) => string | undefined> = {
  namespace: namespaceOf,
  kind: ({ object }) => object && kindOf(object.resource),
  name: ({ object }) => object?.name,
  prefix: ({ key }, value) => {
    const slash = key.indexOf('/', Math.max(1, value.length - 2));
    return slash === -1 ? key : key.slice(0, slash + 1);
  },
};

export function matches(filter: Filter, item: Item, except?: Field): boolean {
  return FIELDS.every((field) => field === except || (filter[field]?.some((one) => TESTS[field](item, one)) ?? true));
}

export function describeFilter(filter: Filter): string {
  return FIELDS.flatMap((field) => filter[field]?.map((value) => `${field}=${value}`) ?? []).join(', ');
}

/** An object as KIND/NAME or KIND/NAMESPACE/NAME. */
export function filterOfName(text: string): Filter | undefined {
  const [kind, ...rest] = text.split('/');
  const name = rest.pop();
  if (!kind || !name || rest.length > 1 || rest.includes('')) return undefined;
  return { kind: [kind], name: [name], ...(rest.length > 0 && { namespace: rest }) };
}

interface Term {
  field: Field;
  value: string;
  isMatched: boolean;
  /** Some item has this value, whatever its other fields. */
  isKnown: boolean;
  /** From items that pass the other fields, and from the rest. */
  close: Set<string>;
  far: Set<string>;
}

/** Applies a filter to a stream of items, and can then explain each value that matched none. */
export class Sieve {
  private readonly terms: Term[];
  private sawObjects = false;

  constructor(readonly filter: Filter) {
    this.terms = FIELDS.flatMap((field) =>
      (filter[field] ?? []).map((value) => ({
        field,
        value,
        isMatched: false,
        isKnown: false,
        close: new Set(),
        far: new Set(),
      })),
    );
  }

  passes(item: Item): boolean {
    if (this.terms.length === 0) return true;
    this.sawObjects ||= item.object !== undefined;
    const passes = matches(this.filter, item);
    for (const term of this.terms) {
      if (term.isMatched) continue;
      if (TESTS[term.field](item, term.value)) Object.assign(term, { isKnown: true, isMatched: passes });
      const candidate = CANDIDATES[term.field](item, term.value);
      if (candidate === undefined) continue;
      const among = matches(this.filter, item, term.field) ? term.close : term.far;
      if (among.size < MAX_CANDIDATES) among.add(candidate);
    }
    return passes;
  }

  /** `place` is what was looked through. A slip in one of several values is a finding too. */
  unmatched(place: string): Finding[] {
    const missed = this.terms.filter(({ isMatched }) => !isMatched);
    // One slip makes every other field miss as well, so those that exist somewhere are not blamed for it.
    const unknown = missed.filter(({ isKnown }) => !isKnown);
    return (unknown.length > 0 ? unknown : missed).map((term) => ({
      code: 'NOTHING_MATCHES',
      message: `Nothing in ${place} matches ${describeFilter({ ...this.filter, [term.field]: [term.value] })}.`,
      remedy: this.remedyFor(term),
    }));
  }

  private remedyFor({ field, value, close, far }: Term): string {
    if (field !== 'prefix' && !this.sawObjects) return 'It holds no Kubernetes objects. Choose keys with prefix=.';
    const names = nearestFew(value, [...(close.size > 0 ? close : far)], NAMES_SUGGESTED).filter(
      (one) => one !== value,
    );
    const hint = names.length > 0 ? `The nearest for ${field}: ${listOf(names.map(quoted))}. ` : '';
    return `${hint}\`refloat snapshot export\` lists what a snapshot holds.`;
  }
}
