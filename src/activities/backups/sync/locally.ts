import { findingsOf, RefloatError } from '../../../model/errors.js';
import { hostPathIn, takesOwnSnapshots } from '../../../model/host-snapshot.js';
import type { Layout } from '../../../model/kubernetes.js';
import { LATEST } from '../../../model/snapshot.js';
import { s3PlaceIn, schemeOf } from '../../../model/store-url.js';
import type { SnapshotStore } from '../../store/store.js';
import { look } from '../../store/files.js';
import { locateSnapshot, type LocatedSnapshot } from '../../store/locate.js';

/** Finds a snapshot on this machine. Undefined when the hosts must be asked, which alone is worth loading SSH for. */
export async function locateLocally(
  store: SnapshotStore | undefined,
  layout: Layout,
  wanted: string,
): Promise<LocatedSnapshot | undefined> {
  if (hostPathIn(wanted)) return undefined;
  if (!takesOwnSnapshots(layout)) return locateSnapshot(store, wanted);
  if (wanted === LATEST) return undefined;
  if (s3PlaceIn(wanted)?.key && !(store && wanted.startsWith(`${store.location}/`))) return undefined;

  const located = await locateSnapshot(store, wanted).catch((error: unknown) => {
    const code = findingsOf(error)[0]?.code ?? '';
    // The servers' snapshots matter most when the store is lost.
    if (code.startsWith('STORE_') || code === (store ? 'SNAPSHOT_NOT_FOUND' : 'SNAPSHOT_MISSING')) return undefined;
    throw error;
  });
  if (located === undefined || schemeOf(located.path) || (await look(located.path).catch(() => true))) return located;
  throw new RefloatError({
    code: 'SNAPSHOT_MISSING',
    message: `There is no file ${located.path} on this machine.`,
    remedy: `For a file on a server, give HOST:${located.path}. See \`refloat snapshot list\`.`,
  });
}
