// Keeps the EtcdSnapshots of a cluster in step with the snapshots that exist.
import { digestOf } from '../digest.js';
import { quoted } from '../documents/suggest.js';
import type { Finding } from '../errors.js';
import { LONGEST_NAME } from './names.js';
import { isBeingDeleted, type Objects } from './objects.js';
import type { SnapshotStatus } from './status.js';

type SnapshotObject = Objects['EtcdSnapshot'];
type Stored = NonNullable<SnapshotStatus['stored']>;

/** Older ones can still be restored by their name. */
export const MOST_MIRRORS = 100;

export interface Listing {
  /** Newest first. */
  usable: Stored[];
  damaged: { name: string; problem: Finding }[];
  /** Every place answered, so what is not listed is gone. */
  isComplete: boolean;
}

export interface MirrorChanges {
  create: { name: string; stored: Stored }[];
  update: { snapshot: SnapshotObject; status: Pick<SnapshotStatus, 'stored' | 'unusable'> }[];
  remove: SnapshotObject[];
}

export const storedNameOf = ({ metadata, spec }: SnapshotObject): string => spec.existing ?? metadata.name;

/** The same on every management cluster. The digest tells apart what the slug would not. */
export function mirrorNameOf(cluster: string, storedName: string): string {
  const slug = `${cluster}-${storedName.slice(storedName.lastIndexOf('/') + 1)}`
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-');
  return `${slug.slice(0, LONGEST_NAME - 9).replace(/-$/, '')}-${digestOf([cluster, storedName]).slice(-8)}`;
}

export function isMirror({ metadata, spec }: SnapshotObject): boolean {
  return spec.existing !== undefined && metadata.name === mirrorNameOf(spec.clusterRef.name, spec.existing);
}

function gone(name: string): Finding {
  return {
    code: 'SNAPSHOT_GONE',
    message: `There is no snapshot ${quoted(name)}.`,
    remedy: 'If it was pruned or deleted, delete this resource too.',
  };
}

/** `listedAfter` is a time that is known to be before the listing, by the clock that ends operations. */
export function planMirrors(
  cluster: string,
  snapshots: SnapshotObject[],
  { usable, damaged, isComplete }: Listing,
  listedAfter: string,
): MirrorChanges {
  const byName = new Map(usable.map((one) => [one.name, one]));
  const newest = usable.slice(0, MOST_MIRRORS);
  const taken = new Set(snapshots.map(storedNameOf));
  const askedFor = new Set(snapshots.filter((one) => !isMirror(one)).map(storedNameOf));
  const changes: MirrorChanges = {
    create: newest
      .filter(({ name }) => !taken.has(name))
      .map((stored) => ({ name: mirrorNameOf(cluster, stored.name), stored })),
    update: [],
    remove: [],
  };
  for (const snapshot of snapshots.filter((one) => !isBeingDeleted(one))) {
    const name = storedNameOf(snapshot);
    const stored = byName.get(name);
    const problem = damaged.find((one) => one.name === name)?.problem;
    const { operation, stored: earlier, unusable } = snapshot.status ?? {};
    const wasSaved = operation?.outcome === 'done' && operation.finishedAt! <= listedAfter;
    const shouldExist = snapshot.spec.existing !== undefined || (earlier ?? unusable) !== undefined || wasSaved;
    const isGone = !stored && !problem && isComplete && shouldExist;
    const isSurplus = stored !== undefined && (askedFor.has(name) || !newest.includes(stored));
    // With the policy Delete, removing a mirror could take a snapshot with it.
    if (isMirror(snapshot) && (isGone || isSurplus) && snapshot.spec.deletionPolicy !== 'Delete')
      changes.remove.push(snapshot);
    else if (stored) changes.update.push({ snapshot, status: { stored, unusable: undefined } });
    else if (problem ?? isGone)
      changes.update.push({ snapshot, status: { stored: undefined, unusable: [problem ?? gone(name)] } });
  }
  return changes;
}
