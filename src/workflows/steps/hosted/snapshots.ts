import { CancellationScope } from '@temporalio/workflow';
import { RefloatError } from '../../../model/errors.js';
import { dataLost } from '../../../model/hosted/record.js';
import type { Manifest } from '../../../model/snapshot.js';
import { failuresOf } from '../../engine/failures.js';
import { OPTIONAL } from '../../engine/steps.js';
import type { Tenancy } from './tenancy.js';

/** etcd is enough: the API need not answer. One that does, and shows an empty cluster, must not push good snapshots out. */
export async function saveTenant(tenancy: Tenancy, name: string): Promise<Manifest> {
  const { operation, site, record } = tenancy;
  const mark = await operation
    .quietly(OPTIONAL)
    .readHostedMark(site)
    .catch(() => undefined);
  if (mark !== undefined && mark !== (record.data.mark ?? mark)) throw new RefloatError(dataLost(site));
  try {
    return await operation
      .step("read the cluster's keys", { timeout: 'transfer' })
      .saveTenant({ ...tenancy.data, cluster: operation.target.cluster, name });
  } finally {
    await CancellationScope.nonCancellable(() => failuresOf(operation.quietly().removeScratch(operation.id)));
  }
}
