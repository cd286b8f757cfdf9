import { stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { nearest, quoted } from '../../model/documents/suggest.js';
import { RefloatError } from '../../model/errors.js';
import { LATEST, snapshotNameFault, type Manifest } from '../../model/snapshot.js';
import { missing } from '../snapshots/errors.js';
import type { FolderStore, StoreEntry } from './folder-store.js';
import { DATA_SUFFIX, MANIFEST_SUFFIX } from './layout.js';
import { readManifest } from './manifests.js';

const NAMES_SUGGESTED = 3;

export interface LocatedSnapshot {
  path: string;
  name: string;
  manifest?: Manifest;
}

/** Finds `latest`, a name in the store, or a file. A word with a slash is always a file; without, the store wins. */
export async function locateSnapshot(store: FolderStore | undefined, wanted: string): Promise<LocatedSnapshot> {
  checkWanted(wanted);
  if (wanted === LATEST) return latest(required(store));
  if (wanted.includes('/')) return fileAt(wanted);

  const entry = store && (await entryNamed(store, wanted));
  if (entry) return usable(store, entry);

  // A file that someone put in the store's folder has no manifest, and is not listed.
  const inStore = store ? [wanted, wanted + DATA_SUFFIX].map((file) => `${store.folder}/${file}`) : [];
  for (const path of [wanted, ...inStore]) {
    if (await stat(path).catch(() => undefined)) return fileAt(path);
  }
  throw store ? await unknownSnapshot(store, wanted) : missing(resolve(wanted));
}

/** The store's entry for a name, given with or without `.db`. */
export async function entryNamed(store: FolderStore, wanted: string): Promise<StoreEntry | undefined> {
  for (const name of new Set([wanted, wanted.replace(/\.db$/, '')])) {
    const entry = snapshotNameFault(name) === undefined ? await store.entry(name) : undefined;
    if (entry) return entry;
  }
  return undefined;
}

export async function unknownSnapshot(store: FolderStore, wanted: string): Promise<RefloatError> {
  const names = (await store.entries()).map(({ name }) => name);
  const meant = nearest(wanted, names.length > 0 ? [...names, LATEST] : []);
  const newest = names.slice(0, NAMES_SUGGESTED).map(quoted).join(', ');
  const hint = names.length === 0 ? 'The store is empty.' : `The newest there: ${newest}.`;
  return new RefloatError({
    code: 'SNAPSHOT_NOT_FOUND',
    message: `There is no snapshot ${quoted(wanted)} in ${store.folder}.`,
    remedy: `${meant === undefined ? hint : `Did you mean ${quoted(meant)}?`} See \`refloat snapshot list\`.`,
  });
}

export function required(store: FolderStore | undefined): FolderStore {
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
  const scheme = /^[a-z][a-z0-9+.-]*:\/\//i.exec(wanted)?.[0];
  if (scheme !== undefined) {
    // The rest of a URL may hold credentials.
    throw new RefloatError({
      code: 'SNAPSHOT_URL_UNSUPPORTED',
      message: `Reading snapshots from ${scheme} is not supported by this version of Refloat.`,
      remedy: 'Download the snapshot, and give the path of the file.',
    });
  }
}

/** Never falls back to an older snapshot: that would lose data without anyone having chosen to. */
async function latest(store: FolderStore): Promise<LocatedSnapshot> {
  const entries = await store.entries();
  const [newest] = entries;
  if (!newest) {
    throw new RefloatError({
      code: 'STORE_EMPTY',
      message: `There is no latest snapshot, since ${store.folder} holds none.`,
      remedy: "Give the path of a snapshot file, or check the cluster's name and its spec.backup.store.path.",
    });
  }
  if (!newest.problem) return usable(store, newest);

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

function usable(store: FolderStore, { name, manifest, problem }: StoreEntry): LocatedSnapshot {
  if (problem) throw new RefloatError(problem);
  return { path: store.pathOf(name), name, manifest };
}

/** A damaged manifest is passed over here, so that it never stands between an operator and a whole file. */
async function fileAt(wanted: string): Promise<LocatedSnapshot> {
  const path = resolve(wanted);
  const stem = /^(.*)\.db(\.gz|\.zip)?$/s.exec(path)?.[1];
  const manifest = stem === undefined ? undefined : (await readManifest(stem + MANIFEST_SUFFIX))?.manifest;
  return manifest ? { path, name: basename(stem ?? path), manifest } : { path, name: basename(path) };
}
