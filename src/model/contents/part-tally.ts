// What a partial restore will do or has done, small enough for a workflow's history.
import type { Finding } from '../errors.js';
import { labelOf } from './changes.js';
import type { Choice } from './choices.js';
import { typeOf } from './objects.js';

const MAX_NAMED = 200;
const MAX_GROUPS = 200;

export interface Listing {
  count: number;
  /** The first of them. */
  names: string[];
  /** Counts by kind and namespace, by prefix, or for those left out by the reason. */
  groups: Record<string, number>;
}

export const FATES = ['created', 'overwritten', 'kept', 'skipped'] as const;
export type Fate = (typeof FATES)[number];

export interface PartTally extends Record<Fate, Listing> {
  /** The claims that come back, by what becomes of their volumes. */
  claims: Record<NonNullable<Choice['volume']>, Listing>;
  /** What the operator should know of single objects. */
  notes: string[];
  failed: number;
  failures: Finding[];
}

const FATE_OF: Record<Choice['action'], Fate> = {
  create: 'created',
  overwrite: 'overwritten',
  keep: 'kept',
  skip: 'skipped',
};

export function emptyTally(): PartTally {
  const none = (): Listing => ({ count: 0, names: [], groups: {} });
  const claims = { existing: none(), restored: none(), lost: none() };
  return {
    created: none(),
    overwritten: none(),
    kept: none(),
    skipped: none(),
    claims,
    notes: [],
    failed: 0,
    failures: [],
  };
}

export function enter(listing: Listing, name: string, group: string): void {
  if (listing.count++ < MAX_NAMED) listing.names.push(name.slice(0, 300));
  const isFull = !Object.hasOwn(listing.groups, group) && Object.keys(listing.groups).length >= MAX_GROUPS;
  const under = isFull ? 'others' : group;
  listing.groups[under] = (listing.groups[under] ?? 0) + 1;
}

export function remark(tally: PartTally, note: string): void {
  if (tally.notes.length < MAX_NAMED) tally.notes.push(note);
}

export function enterChoice(tally: PartTally, { name, object, action, reason, volume }: Choice): void {
  const group = labelOf({ kind: typeOf(object), namespace: object.metadata.namespace });
  enter(tally[FATE_OF[action]], name, action === 'skip' && reason ? reason : group);
  if (action === 'create' && volume) enter(tally.claims[volume], name, group);
  const isNotable = action === 'keep' || typeOf(object) === 'PersistentVolumeClaim';
  if (reason && isNotable) remark(tally, `${name} is not restored: ${reason}.`);
}

export function enterFailure(tally: PartTally, finding: Finding): void {
  if (tally.failed++ < 20) tally.failures.push(finding);
}
