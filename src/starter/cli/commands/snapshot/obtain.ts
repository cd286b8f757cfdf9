import { existsSync } from 'node:fs';
import { locateLocally } from '../../../../activities/backups/sync/locally.js';
import type { Obtained } from '../../../../activities/backups/sync/obtain.js';
import { plainSnapshot } from '../../../../activities/snapshots/unpack.js';
import { locateSnapshot, type LocatedSnapshot } from '../../../../activities/store/locate.js';
import { verified } from '../../../../activities/store/verify.js';
import { findingsOf } from '../../../../model/errors.js';
import { hostPathIn } from '../../../../model/host-snapshot.js';
import { schemeOf } from '../../../../model/store-url.js';
import { readsResources } from '../../flags/resources.js';
import { loadStore } from './common.js';

/** A file needs no documents unless it is encrypted, so any machine will do. */
export async function obtain(
  cluster: string | undefined,
  wanted: string,
  scratchDir: string,
  { file, allowDbFile }: { file: string; allowDbFile?: boolean },
): Promise<Obtained> {
  const check = (located: LocatedSnapshot): Promise<Obtained> => verified(located, scratchDir, { allowDbFile });
  const hasDocuments = readsResources() || existsSync(file);
  const isPath = wanted.includes('/') && !(schemeOf(wanted) && hasDocuments);
  const isFile = isPath || wanted.trim() === '' || (wanted.includes('.') && !hasDocuments);
  if (isFile && !hostPathIn(wanted) && cluster === undefined) {
    try {
      return await check(await locateSnapshot(undefined, wanted));
    } catch (error) {
      if (!hasDocuments || findingsOf(error)[0]?.code !== 'BACKUP_KEY_MISSING') throw error;
    }
  }

  const loaded = await loadStore(file, cluster);
  const located = await locateLocally(loaded.store, loaded.target.layout, wanted);
  if (located) return check(located);
  const { verifyOnHosts } = await import('./on-hosts.js');
  return verifyOnHosts(loaded, wanted, scratchDir, allowDbFile);
}

export type Opened = Obtained & { plainPath: string };

/** A verified snapshot, ready to be read. */
export async function open(...request: Parameters<typeof obtain>): Promise<Opened> {
  const snapshot = await obtain(...request);
  // Verifying has left any plain copy there, where this finds it again.
  return { ...snapshot, plainPath: await plainSnapshot(snapshot.path, request[2]) };
}
