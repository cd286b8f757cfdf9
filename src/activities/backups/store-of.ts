import type { AnyCluster } from '../../model/resources.js';
import { FolderStore } from '../store/folder-store.js';
import { required } from '../store/locate.js';

export function storeOf({ metadata, spec }: AnyCluster): FolderStore | undefined {
  return spec.backup && new FolderStore(spec.backup.store.path, metadata.name);
}

export function requireStore(cluster: AnyCluster): FolderStore {
  return required(storeOf(cluster));
}
