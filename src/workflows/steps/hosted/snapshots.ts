import type { Manifest } from '../../../model/snapshot.js';
import { withScratch } from '../clean-up.js';
import type { Tenancy } from './tenancy.js';

/** etcd is enough: the API need not answer. */
export function saveTenant(tenancy: Tenancy, name: string): Promise<Manifest> {
  const { operation } = tenancy;
  const step = operation.step("read the cluster's keys", { timeout: 'transfer' });
  return withScratch(operation, step.saveTenant({ ...tenancy.data, cluster: operation.target.cluster, name }));
}
