// What restoring a snapshot over other data would do to it.
import type { Plan } from '../operation.js';
import { countOf } from '../units.js';
import { folderOfKey, kindOf, type Item, type Resource } from './items.js';

export const EFFECTS = ['vanish', 'comeBack', 'change'] as const;
export type Effect = (typeof EFFECTS)[number];
export type Counts = Record<Effect, number>;

/** Objects of one kind in one namespace, or the plain keys under one prefix. With none of these, all the rest. */
export interface ChangeGroup extends Counts {
  kind?: string;
  namespace?: string;
  prefix?: string;
}

export interface Changes {
  total: Counts;
  groups: ChangeGroup[];
  /** Differences in Leases, Events and the like, which are in no other count. */
  churn: number;
  /** The names of those that would vanish, while what they stand for lives on. */
  forgotten: Record<'PersistentVolume' | 'Node', string[]>;
}

export const EFFECT_WORDS: Record<Effect, string> = { vanish: 'vanish', comeBack: 'come back', change: 'change' };

const MAX_GROUPS = 5000;
const MAX_FORGOTTEN = 100_000;
const GROUPS_IN_PLAN = 6;
const NAMES_IN_PLAN = 10;

const noCounts = (): Counts => ({ vanish: 0, comeBack: 0, change: 0 });

type Place = { resource?: Resource; namespace?: string; prefix?: string };

/** Counts differences in a bounded amount of memory. */
export class Tally {
  churn = 0;
  private readonly total = noCounts();
  private readonly groups = new Map<string, Place & { counts: Counts }>();
  private readonly forgotten: Changes['forgotten'] = { PersistentVolume: [], Node: [] };

  add(effect: Effect, { key, object }: Item): void {
    this.total[effect]++;
    const place: Place = object ?? { prefix: folderOfKey(key) };
    this.countsOf(place)[effect]++;
    const kind = object && kindOf(object.resource);
    if (object && effect === 'vanish' && (kind === 'PersistentVolume' || kind === 'Node')) {
      if (this.forgotten[kind].length < MAX_FORGOTTEN) this.forgotten[kind].push(object.name);
    }
  }

  /** Kinds are named only now, since one may have been learned after its first difference. */
  changes(): Changes {
    const groups = [...this.groups.values()].map(({ resource, namespace, prefix, counts }) => ({
      kind: resource && kindOf(resource),
      namespace,
      prefix,
      ...counts,
    }));
    const order = ({ kind, namespace, prefix }: ChangeGroup): string =>
      kind === undefined ? `1 ${prefix ?? '\uffff'}` : `0 ${namespace ?? ''} ${kind}`;
    groups.sort((a, b) => (order(a) < order(b) ? -1 : 1));
    for (const names of Object.values(this.forgotten)) names.sort();
    return { total: this.total, groups, churn: this.churn, forgotten: this.forgotten };
  }

  private countsOf({ resource, namespace, prefix }: Place): Counts {
    const own = resource ? `object ${resource.folder} ${namespace}` : `key ${prefix}`;
    const isFull = !this.groups.has(own) && this.groups.size >= MAX_GROUPS;
    const id = isFull ? 'others' : own;
    const group = this.groups.get(id) ?? { ...(!isFull && { resource, namespace, prefix }), counts: noCounts() };
    this.groups.set(id, group);
    return group.counts;
  }
}

export function labelOf({ kind, namespace, prefix }: Pick<ChangeGroup, 'kind' | 'namespace' | 'prefix'>): string {
  if (kind !== undefined) return namespace === undefined ? kind : `${kind} in ${namespace}`;
  if (prefix === undefined) return 'others';
  return prefix === '' ? 'keys in no folder' : `keys under ${prefix.slice(0, 80)}`;
}

export function someOf(names: string[], most: number): string {
  const more = names.length > most ? `, and ${names.length - most} more` : '';
  return names.slice(0, most).join(', ') + more;
}

export function describeTotal({ total, churn }: Changes): string {
  const counts = EFFECTS.map((effect) => `${total[effect]} would ${EFFECT_WORDS[effect]}`).join(', ');
  const folded = churn > 0 ? `, besides ${countOf(churn, 'difference')} in Leases, Events and other churn` : '';
  return (EFFECTS.some((effect) => total[effect] > 0) ? counts : 'nothing would change') + folded;
}

export function forgottenWarnings({ forgotten }: Changes): string[] {
  const consequences = {
    PersistentVolume: 'The disks stay as they are, and nothing will mount or delete them.',
    Node: 'A kubelet registers again when it restarts, without the labels and taints that were added by hand.',
  };
  return (['PersistentVolume', 'Node'] as const).flatMap((kind) => {
    const names = forgotten[kind];
    if (names.length === 0) return [];
    return `${countOf(names.length, kind)} would be forgotten: ${someOf(names, NAMES_IN_PLAN)}. ${consequences[kind]}`;
  });
}

/** The largest groups of each effect. It is small enough for a workflow's history, whatever the cluster's size. */
export function changesInPlan(changes: Changes): Pick<Plan, 'facts' | 'warnings'> {
  const labels: Record<Effect, string> = { vanish: 'Vanish', comeBack: 'Come back', change: 'Change' };
  const details = EFFECTS.flatMap((effect) => {
    const groups = changes.groups.filter((group) => group[effect] > 0).sort((a, b) => b[effect] - a[effect]);
    const each = groups.map((group) => `${labelOf(group)} (${group[effect]})`);
    return each.length === 0 ? [] : { label: labels[effect], value: someOf(each, GROUPS_IN_PLAN) };
  });
  return {
    facts: [{ label: 'Differences', value: describeTotal(changes) }, ...details],
    warnings: forgottenWarnings(changes),
  };
}
