import { CancellationScope } from '@temporalio/workflow';
import type { Manifest } from '../../../model/snapshot.js';
import { failuresOf } from '../../engine/failures.js';
import type { Tenancy } from './tenancy.js';

/** etcd is enough: the API need not answer. */
export async function saveTenant(tenancy: Tenancy, name: string): Promise<Manifest> {
  const { operation } = tenancy;
  try {
    return await operation
      .step("read the cluster's keys", { timeout: 'transfer' })
      .saveTenant({ ...tenancy.data, cluster: operation.target.cluster, name });
  } finally {
    await CancellationScope.nonCancellable(() => failuresOf(operation.quietly().removeScratch(operation.id)));
  }
}
