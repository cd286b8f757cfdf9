import { SKIPPED } from '../../../model/wanted-schedule.js';
import { asRefloatError } from '../../engine/failures.js';
import type { Conclusion, Operation } from '../../engine/operation.js';

/** A scheduled run that has met another operation is skipped, as `notDone` says. Any other error is thrown again. */
export function standBack(
  operation: Operation<'snapshotSave'> | Operation<'snapshotDrill'>,
  error: unknown,
  notDone: string,
): Conclusion {
  const busy = asRefloatError(error).findings.find(({ code }) => code === 'OPERATION_IN_PROGRESS');
  if (!operation.options.scheduled || !busy) throw error;
  return { code: SKIPPED, summary: `${notDone} ${busy.message}`, result: { skipped: true } };
}
