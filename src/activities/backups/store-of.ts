import { RefloatError } from '../../model/errors.js';
import type { EtcdCluster } from '../../model/resources.js';
import { FolderStore } from '../store/folder-store.js';

export function storeOf({ metadata, spec }: EtcdCluster): FolderStore | undefined {
  return spec.backup && new FolderStore(spec.backup.store.path, metadata.name);
}

export function requireStore(cluster: EtcdCluster): FolderStore {
  const store = storeOf(cluster);
  if (store !== undefined) return store;
  throw new RefloatError({
    code: 'STORE_NOT_SET',
    message: `${cluster.metadata.name} has no snapshot store.`,
    remedy: 'Set `spec.backup.store.path` on the cluster.',
  });
}
