import { keyCountWarnings } from '../../../model/drills/key-count.js';
import type { Source } from '../../../model/source.js';
import { asRefloatError } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';

const LONG_LISTING_MS = 30_000;

/** Compares a snapshot with the one before it in the store. A store that fails must not stop the restore. */
export async function warnOfLostKeys(operation: Operation, source: Source): Promise<string[]> {
  // A store that gave no revision is empty, or has just failed to answer and is not waited for again.
  if (source.kind !== 'snapshot' || !source.manifest || (source.storeRevision ?? '0') === '0') return [];
  const { manifest } = source;
  try {
    const before = await operation
      .quietly({ timeoutMs: LONG_LISTING_MS, reconnectMs: 0 })
      .findSnapshotBefore({ cluster: operation.target.cluster, manifest });
    return keyCountWarnings(manifest, before);
  } catch (error) {
    const [finding] = asRefloatError(error).findings;
    if (finding?.code === 'CANCELLED') throw error;
    return [`Its key count could not be compared with the snapshot before it. ${finding?.message ?? ''}`];
  }
}
