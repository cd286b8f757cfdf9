import { join } from 'node:path';
import type { Storage, StoreSpec } from '../../model/spec/store.js';
import { keyOf } from '../../model/store-url.js';
import { FolderShelf } from './folder-shelf.js';
import { inParallel } from './in-parallel.js';
import { clusterFolder, MANIFEST_SUFFIX } from './layout.js';
import { readManifest } from './manifests.js';
import { Bucket } from './s3/bucket.js';
import { S3Shelf } from './s3/s3-shelf.js';
import type { Shelf } from './shelf.js';
import { ShelvedStore } from './shelved-store.js';
import type { SnapshotStore } from './store.js';

function shelfIn({ path = '', s3 }: StoreSpec, folder: string): Shelf {
  return s3 ? new S3Shelf(new Bucket(s3), keyOf(s3.prefix, folder)) : new FolderShelf(join(path, folder));
}

/** Nothing is read, loaded or contacted until the store is used. */
export function openStore(storage: Storage, clusterName: string): SnapshotStore {
  return new ShelvedStore(shelfIn(storage.store, clusterFolder(clusterName)), storage);
}

/** The cluster whose folder it is, if it holds a snapshot. */
async function clusterIn(store: StoreSpec, folder: string): Promise<string | undefined> {
  const shelf = shelfIn(store, folder);
  for (const [file, { size }] of await shelf.list()) {
    const manifest = file.endsWith(MANIFEST_SUFFIX) ? (await readManifest(shelf, file, size))?.manifest : undefined;
    // The folder may have been renamed by hand.
    const name = manifest && [manifest.cluster.name, folder].find((one) => clusterFolder(one) === folder);
    if (name !== undefined) return name;
  }
  return undefined;
}

/** The names of the clusters that have a snapshot in a store. */
export async function clustersIn(store: StoreSpec): Promise<string[]> {
  const names = await inParallel(await shelfIn(store, '').folders(), (folder) =>
    // A folder that cannot be read, such as lost+found, is someone else's.
    clusterIn(store, folder).catch((error: unknown) => {
      if (store.s3) throw error;
    }),
  );
  return names.flatMap((name) => name ?? []).sort();
}
