import type { Manifest } from '../snapshot.js';
import { countOf } from '../units.js';

export type Counted = Pick<Manifest, 'name' | 'keyCount'>;

/** Kubernetes's Events come and go by the hundred, so a smaller fall is routine. */
const SHARP_FALL = 0.3;
/** In a nearly empty cluster, any deletion is a large share. */
const FEWEST_LOST = 10;

/** The same cluster's last snapshot before this one. */
export function snapshotBefore({ name, cluster, createdAt }: Manifest, stored: Manifest[]): Counted | undefined {
  const timeOf = (one: Manifest): number => Date.parse(one.createdAt);
  const [before] = stored
    .filter((one) => one.name !== name && one.cluster.id === cluster.id && timeOf(one) < Date.parse(createdAt))
    .toSorted((a, b) => timeOf(b) - timeOf(a));
  return before && { name: before.name, keyCount: before.keyCount };
}

/** A whole snapshot may still have been taken after the accident that the restore is to undo. */
export function keyCountWarnings({ name, keyCount }: Counted, before: Counted | undefined): string[] {
  if (before === undefined) return [];
  const lost = before.keyCount - keyCount;
  if (lost < FEWEST_LOST || lost / before.keyCount < SHARP_FALL) return [];
  return [
    `${name} holds ${countOf(keyCount, 'key')}, and the snapshot before it ${before.keyCount}: a fall of ` +
      `${Math.floor((100 * lost) / before.keyCount)}%. If they were deleted by mistake, restore ${before.name} instead.`,
  ];
}
