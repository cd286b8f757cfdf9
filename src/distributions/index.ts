import type { EtcdCluster } from '../model/resources.js';
import type { Distribution } from './distribution.js';
import { etcd } from './etcd/index.js';

const BY_KIND: Record<EtcdCluster['kind'], Distribution> = { EtcdCluster: etcd };

export function distributionOf(cluster: EtcdCluster): Distribution {
  return BY_KIND[cluster.kind];
}
