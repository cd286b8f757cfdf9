import { stat } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { datedAhead, isDatedAhead } from '../../model/backups/freshness.js';
import { nearest, quoted } from '../../model/documents/suggest.js';
import { RefloatError } from '../../model/errors.js';
import { LATEST, snapshotNameFault, type Manifest } from '../../model/snapshot.js';
import { s3PlaceIn, schemeOf } from '../../model/store-url.js';
import type { AgeKeys } from '../snapshots/age-keys.js';
import { missing } from '../snapshots/errors.js';
import type { Transfer } from '../snapshots/transfer.js';
import { fetchPlain } from './fetch-plain.js';
import { FolderShelf } from './folder-shelf.js';
import { stemOf } from './layout.js';
import { manifestBeside } from './manifests.js';
import { Bucket } from './s3/bucket.js';
import { S3Shelf } from './s3/s3-shelf.js';
import type { Shelf } from './shelf.js';
import type { SnapshotStore, StoreEntry } from './store.js';
import { confinement, refuseIfConfined } from '../local/trust.js';

const NAMES_SUGGESTED = 3;

export interface LocatedSnapshot {
  /** Or its URL. */
  path: string;
  name: string;
  manifest?: Manifest;
  /** Of one that has no manifest, as its name tells. */
  createdAt?: string;
  warnings?: string[];
  /** Gives the path of a plain copy, for one that may need a download or a key. */
  fetch?: (scratchDir: string, transfer: Transfer) => Promise<string>;
}

/** Finds `latest`, a name in the store, a URL or a file. A word with a slash is no name; without, the store wins. */
export async function locateSnapshot(store: SnapshotStore | undefined, wanted: string): Promise<LocatedSnapshot> {
  checkWanted(wanted);
  if (wanted === LATEST) return latest(required(store));
  if (schemeOf(wanted) !== undefined) return urlAt(store, wanted);
  if (wanted.includes('/')) {
    refuseIfConfined(
      `${quoted(wanted)} is a path on the worker`,
      'Name a snapshot in the store, HOST:/PATH or s3://BUCKET/KEY.',
    );
    return fileAt(wanted, store?.keys);
  }

  const entry = store && (await entryNamed(store, wanted));
  if (entry) return usable(store, entry);

  // A file that someone put in the store's folder has no manifest, and is not listed.
  const inStore = store && !store.s3 ? [wanted, `${wanted}.db`].map((file) => `${store.location}/${file}`) : [];
  for (const path of confinement() ? inStore : [wanted, ...inStore]) {
    if (await stat(path).catch(() => undefined)) return fileAt(path, store?.keys);
  }
  throw store ? await unknownSnapshot(store, wanted) : missing(resolve(wanted));
}

/** The store's entry for a name, given with or without its file's suffix. */
export async function entryNamed(store: SnapshotStore, wanted: string): Promise<StoreEntry | undefined> {
  for (const name of new Set([wanted, stemOf(wanted) ?? wanted])) {
    const entry = snapshotNameFault(name) === undefined ? await store.entry(name) : undefined;
    if (entry) return entry;
  }
  return undefined;
}

export async function unknownSnapshot(store: SnapshotStore, wanted: string): Promise<RefloatError> {
  const names = (await store.entries()).map(({ name }) => name);
  const meant = nearest(wanted, names.length > 0 ? [...names, LATEST] : []);
  const newest = names.slice(0, NAMES_SUGGESTED).map(quoted).join(', ');
  const hint = names.length === 0 ? 'The store is empty.' : `The newest there: ${newest}.`;
  return new RefloatError({
    code: 'SNAPSHOT_NOT_FOUND',
    message: `There is no snapshot ${quoted(wanted)} in ${store.location}.`,
    remedy: `${meant === undefined ? hint : `Did you mean ${quoted(meant)}?`} See \`refloat snapshot list\`.`,
  });
}

export function required(store: SnapshotStore | undefined): SnapshotStore {
  if (store) return store;
  throw new RefloatError({
    code: 'STORE_NOT_SET',
    message: 'The cluster has no snapshot store.',
    remedy: 'Add `backup: { store: { path: ./backups } }` to its spec.',
  });
}

function checkWanted(wanted: string): void {
  if (wanted.trim() === '' || wanted.includes('\0')) {
    throw new RefloatError({
      code: 'SNAPSHOT_NAME_INVALID',
      message: 'No snapshot was named.',
      remedy: 'Give the name of a stored snapshot, the path of a file, or `latest`.',
    });
  }
}

/** Never falls back to an older snapshot: that would lose data without anyone having chosen to. */
async function latest(store: SnapshotStore): Promise<LocatedSnapshot> {
  const entries = await store.entries();
  const [newest] = entries;
  if (!newest) {
    throw new RefloatError({
      code: 'STORE_EMPTY',
      message: `There is no latest snapshot, since ${store.location} holds none.`,
      remedy: "Give the path of a snapshot file, or check the cluster's name and its spec.backup.store.",
    });
  }
  if (isDatedAhead(newest.time, Date.now())) {
    const past = entries.find(({ time, problem }) => !problem && !isDatedAhead(time, Date.now()));
    throw new RefloatError(datedAhead(quoted(newest.name), newest.time, past && quoted(past.name)));
  }
  if (!newest.problem) {
    const located = usable(store, newest);
    return { ...located, warnings: [...drillWarnings(newest), ...(located.warnings ?? [])] };
  }

  const whole = entries.find(({ problem }) => !problem);
  throw new RefloatError([
    newest.problem,
    {
      code: 'LATEST_UNCERTAIN',
      message: `${quoted(newest.name)} seems to be the latest snapshot, and it cannot be used.`,
      remedy: whole ? `To use the newest of the others, name it: ${quoted(whole.name)}.` : 'Give a snapshot file.',
    },
  ]);
}

function drillWarnings({ name, drill }: StoreEntry): string[] {
  if (drill?.passed !== false) return [];
  return [`${quoted(name)} failed its last drill, at ${drill.at}. ${drill.problem?.message ?? ''}`.trim()];
}

function usable(store: SnapshotStore, entry: StoreEntry): LocatedSnapshot {
  const { name, path, manifest, problem, companionProblems } = entry;
  if (problem) throw new RefloatError(problem);
  const warnings = companionProblems?.map(({ message, remedy }) => `${message} ${remedy}`);
  return {
    path,
    name,
    manifest,
    ...(warnings && { warnings }),
    fetch: manifest && ((dir, transfer) => store.fetch(manifest, dir, transfer)),
  };
}

/** Any file, with the manifest beside it if there is a sound one. */
async function fileOn(shelf: Shelf, file: string, keys?: AgeKeys): Promise<LocatedSnapshot> {
  const manifest = await manifestBeside(shelf, file);
  return {
    path: shelf.placeOf(file),
    name: manifest?.name ?? file,
    ...(manifest && { manifest }),
    fetch: (dir, transfer) => fetchPlain(shelf, file, dir, { ...transfer, keys }),
  };
}

function fileAt(wanted: string, keys?: AgeKeys): Promise<LocatedSnapshot> {
  const path = resolve(wanted);
  return fileOn(new FolderShelf(dirname(path)), basename(path), keys);
}

export function objectAt(bucket: Bucket, key: string, keys?: AgeKeys): Promise<LocatedSnapshot> {
  const cut = key.lastIndexOf('/');
  return fileOn(new S3Shelf(bucket, key.slice(0, Math.max(0, cut))), key.slice(cut + 1), keys);
}

/** An object in any bucket, read with the store's endpoint and keys, or else the worker's own. */
function urlAt(store: SnapshotStore | undefined, url: string): Promise<LocatedSnapshot> {
  const place = s3PlaceIn(url);
  if (place?.key) {
    return objectAt(new Bucket({ ...store?.s3, bucket: place.bucket }), place.key, store?.keys);
  }
  // The rest of a URL may hold credentials.
  throw new RefloatError({
    code: 'SNAPSHOT_URL_UNSUPPORTED',
    message: `This ${schemeOf(url)}:// URL does not name a snapshot that Refloat can read.`,
    remedy: 'Give s3://BUCKET/KEY, or download the snapshot and give the path of the file.',
  });
}
