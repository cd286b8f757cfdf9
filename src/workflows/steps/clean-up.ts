import { CancellationScope } from '@temporalio/workflow';
import type { Finding } from '../../model/errors.js';
import { failuresOf } from '../engine/failures.js';
import type { Operation } from '../engine/operation.js';

/** Runs `work` even after a cancel, and gives what went wrong, so that it cannot hide how the operation ended. */
export function cleanUp(work: () => Promise<unknown>): Promise<Finding[]> {
  return CancellationScope.nonCancellable(() => failuresOf(work()));
}

/** What the worker has unpacked may be a copy of the cluster's secrets, so it goes however `work` ends. */
export function withScratch<T>(operation: Operation, work: Promise<T>): Promise<T> {
  return work.finally(() => cleanUp(() => operation.quietly().removeScratch(operation.id)));
}
