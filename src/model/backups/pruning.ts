import { digestOf } from '../digest.js';
import type { Plan } from '../operation.js';
import { countOf } from '../units.js';
import { describeKeep, type Policy, type Verdict } from './retention.js';

/** A store may hold tens of thousands, and a workflow's history may not. */
const LISTED = 100;

interface Sample {
  count: number;
  /** The newest of them. */
  listed: Omit<Verdict, 'kept'>[];
}

export interface Pruning {
  deleted: Sample;
  kept: Sample;
  /** Of all the names to delete. */
  digest: string;
}

function sampleOf(verdicts: Verdict[]): Sample {
  return { count: verdicts.length, listed: verdicts.slice(0, LISTED).map(({ name, reason }) => ({ name, reason })) };
}

export function summarize(verdicts: Verdict[]): Pruning {
  const deleted = verdicts.filter(({ kept }) => !kept);
  return {
    deleted: sampleOf(deleted),
    kept: sampleOf(verdicts.filter(({ kept }) => kept)),
    digest: digestOf(deleted.map(({ name }) => name)),
  };
}

function rowsOf(label: string, { count, listed }: Sample): Plan['facts'] {
  const rest = count - listed.length;
  const more = rest > 0 ? [`and ${countOf(rest, 'older one')}`] : [];
  return [...listed.map(({ name, reason }) => `${name}: ${reason}`), ...more].map((value) => ({ label, value }));
}

export function prunePlan(cluster: string, policy: Policy, { deleted, kept }: Pruning, warnings: string[]): Plan {
  return {
    title: `Delete ${countOf(deleted.count, 'snapshot')} of ${cluster}, and keep ${kept.count}`,
    facts: [
      { label: 'Rules', value: `${describeKeep(policy.keep)} (${policy.timeZone})` },
      ...rowsOf('Keep', kept),
      ...rowsOf('Delete', deleted),
    ],
    hosts: [],
    warnings,
  };
}

export function describePruning({ deleted, kept }: Pruning): string {
  return `Pruned ${countOf(deleted.count, 'snapshot')}, and kept ${kept.count}.`;
}
