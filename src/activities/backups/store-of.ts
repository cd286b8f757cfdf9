import type { EtcdCluster } from '../../model/resources.js';
import { FolderStore } from '../store/folder-store.js';
import { required } from '../store/locate.js';

export function storeOf({ metadata, spec }: EtcdCluster): FolderStore | undefined {
  return spec.backup && new FolderStore(spec.backup.store.path, metadata.name);
}

export function requireStore(cluster: EtcdCluster): FolderStore {
  return required(storeOf(cluster));
}
