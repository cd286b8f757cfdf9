import type { WorkerOutcome } from '../../model/kubernetes.js';
import type { Host } from '../../model/resources.js';
import { listOf } from '../../model/units.js';
import { asRefloatError, hasCode } from '../engine/failures.js';
import type { Operation } from '../engine/operation.js';
import type { Actions } from '../engine/steps.js';

/** One activity for each batch keeps the history small. A batch that fails does not hold up the next. */
export async function inWorkerBatches(
  operation: Operation,
  all: Host[],
  size: number,
  restart: (step: Actions, workers: Host[]) => Promise<WorkerOutcome[]>,
): Promise<WorkerOutcome[]> {
  const outcomes: WorkerOutcome[] = [];
  if (all.length > 0) operation.phase('restart workers');
  for (let first = 0; first < all.length; first += size) {
    await operation.pauseIfAsked();
    const workers = all.slice(first, first + size);
    const names = workers.map(({ metadata }) => metadata.name);
    const failed = (error: unknown): WorkerOutcome[] => {
      if (hasCode(error, 'CANCELLED') || hasCode(error, 'PERMIT_LOST')) throw error;
      return names.map((host) => ({ host, state: 'failed', problem: asRefloatError(error).findings[0]?.message }));
    };
    outcomes.push(...(await restart(operation.step(`restart ${listOf(names)}`), workers).catch(failed)));
  }
  return outcomes;
}
