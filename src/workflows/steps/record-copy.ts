// The store's copy of the hosts' record. The store may be out of order, so no operation waits long for it, or fails by it.
import type { ClusterRecord } from '../../model/record.js';
import { failuresOf } from '../engine/failures.js';
import type { Operation } from '../engine/operation.js';
import { OPTIONAL } from '../engine/steps.js';

export function readRecordCopy(operation: Operation): Promise<ClusterRecord | undefined> {
  const reading = operation.quietly(OPTIONAL).readRecordCopy(operation.target.cluster);
  return reading.catch(() => undefined);
}

export async function writeRecordCopy(operation: Operation, record: ClusterRecord): Promise<void> {
  await failuresOf(operation.quietly(OPTIONAL).writeRecordCopy({ cluster: operation.target.cluster, record }));
}
