import type { AnyCluster } from '../../model/resources.js';
import { required } from '../store/locate.js';
import { openStore } from '../store/open.js';
import type { SnapshotStore } from '../store/store.js';

export function storeOf({ metadata, spec }: AnyCluster): SnapshotStore | undefined {
  return spec.backup && openStore(spec.backup, metadata.name);
}

export function requireStore(cluster: AnyCluster): SnapshotStore {
  return required(storeOf(cluster));
}
