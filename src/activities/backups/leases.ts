import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { AnyCluster } from '../../model/resources.js';
import type { LocatedSnapshot } from '../store/locate.js';
import { removeScratchFolder, scratchFolder } from './scratch.js';
import { ifStoreAnswers, storeOf } from '../store/store-of.js';

const LEASE_MS = 24 * 3_600_000;
/** Says whose store holds the lease, since the worker that ends the operation may be a new one. */
const LEASED_FROM = 'leased-from.json';

/** Keeps a stored snapshot from being deleted until `endUse`. */
export async function beginUse(operation: string, cluster: AnyCluster, located: LocatedSnapshot): Promise<void> {
  const store = storeOf(cluster);
  if (!located.manifest || store?.pathOf(located.manifest) !== located.path) return;
  const noting = writeFile(join(await scratchFolder(operation), LEASED_FROM), JSON.stringify(cluster));
  await ifStoreAnswers(noting.then(() => store.lease(located.name, operation, Date.now() + LEASE_MS)));
}

/** Removes the operation's copies, and then its lease. */
export async function endUse(operation: string): Promise<void> {
  const cluster = await scratchFolder(operation)
    .then(async (folder) => JSON.parse(await readFile(join(folder, LEASED_FROM), 'utf8')) as AnyCluster)
    .catch(() => undefined);
  await removeScratchFolder(operation);
  await ifStoreAnswers(cluster && storeOf(cluster)?.release(operation));
}
