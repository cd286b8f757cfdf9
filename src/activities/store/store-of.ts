import { setTimeout as sleep } from 'node:timers/promises';
import type { AnyCluster } from '../../model/resources.js';
import { required } from './locate.js';
import { openStore } from './open.js';
import type { SnapshotStore } from './store.js';

const PATIENCE_MS = 4000;

export function storeOf({ metadata, spec }: AnyCluster): SnapshotStore | undefined {
  return spec.backup && openStore(spec.backup, metadata.name);
}

export function requireStore(cluster: AnyCluster): SnapshotStore {
  return required(storeOf(cluster));
}

/** For what a restore can do without: a store that is read-only, cannot be read or hangs must not stop one. */
export function ifStoreAnswers<T>(asking: Promise<T> | undefined, waitMs = PATIENCE_MS): Promise<T | undefined> {
  return Promise.race([asking?.catch(() => undefined), sleep(waitMs, undefined, { ref: false })]);
}
