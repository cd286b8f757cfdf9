import { RefloatError } from '../../model/errors.js';
import { siteSchema, type Site } from '../../model/site/site.js';
import type { Manifest } from '../../model/snapshot.js';
import { parseStored } from '../planner/host-state.js';
import type { SnapshotStore } from '../store/store.js';
import { unpackSecrets, type Secrets } from './archive.js';

/** What a backup keeps besides its snapshot. */
export interface Saved {
  site: Site;
  secrets?: Secrets;
}

export async function readSite(store: SnapshotStore, manifest: Manifest): Promise<Site> {
  const text = await store.readSite(manifest);
  if (text !== undefined) return parseStored(siteSchema, text, `What was saved with ${manifest.name}`);
  throw new RefloatError({
    code: 'SITE_NOT_KEPT',
    message: `${manifest.name} was saved without the cluster's documents and settings.`,
    remedy: 'Choose another snapshot. Or set the hosts up by hand, and restore without --map.',
  });
}

export async function readSaved(store: SnapshotStore, manifest: Manifest): Promise<Saved> {
  const [site, archive] = await Promise.all([readSite(store, manifest), store.readSecrets(manifest)]);
  return { site, secrets: archive && (await unpackSecrets(archive)) };
}
