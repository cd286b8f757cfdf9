import { isUnfinished, type ClusterRecord } from './record.js';
import type { AnyCluster } from './resources.js';
import { toMilliseconds } from './units.js';

const DEFAULT_KEEP = 3;
/** A bad night can take many attempts, and the first one set aside the data that matters. */
const DEFAULT_MIN_AGE = '7d';

/** The operations whose set-aside data has run out, of those in `present`. Data that the record does not know stays. */
export function expiredSetAside(
  record: ClusterRecord,
  present: string[],
  policy: AnyCluster['spec']['setAside'],
  now: number,
): string[] {
  const oldEnough = now - toMilliseconds(policy?.minAge ?? DEFAULT_MIN_AGE);
  const undoTarget = record.entries.at(-1)?.finishes;
  return record.entries
    .filter((entry) => present.includes(entry.operation) && !isUnfinished(entry))
    .slice(0, -(policy?.keep ?? DEFAULT_KEEP))
    .filter((entry) => Date.parse(entry.at) <= oldEnough && entry.operation !== undoTarget)
    .map((entry) => entry.operation);
}
