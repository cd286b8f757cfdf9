import { ActivityFailure, ApplicationFailure, isCancellation } from '@temporalio/workflow';
import { describeFinding, findingsOf, RefloatError, type Finding } from '../../model/errors.js';
import { FINDINGS_FAILURE } from '../../model/timeouts.js';

/** Gives cancellations and activity failures the one shape that runbooks handle. */
export function asRefloatError(error: unknown): RefloatError {
  if (error instanceof RefloatError) return error;
  if (isCancellation(error)) {
    return new RefloatError({
      code: 'CANCELLED',
      message: 'It was cancelled.',
      remedy: 'Run it again when you are ready.',
    });
  }
  const cause = error instanceof ActivityFailure ? error.cause : error;
  if (!(cause instanceof ApplicationFailure) || cause.type !== FINDINGS_FAILURE)
    return new RefloatError(findingsOf(cause));
  const [findings, transient] = cause.details as [Finding[], boolean];
  return new RefloatError(findings, { transient });
}

export function hasCode(error: unknown, code: string): boolean {
  return asRefloatError(error).findings.some((finding) => finding.code === code);
}

export function distinct<One extends Finding>(findings: One[]): One[] {
  return [...new Map(findings.map((finding) => [describeFinding(finding), finding])).values()];
}

/** What went wrong in `work`, for a caller that goes on regardless. */
export function failuresOf(work: Promise<unknown>): Promise<Finding[]> {
  return work.then(
    () => [],
    (error: unknown) => asRefloatError(error).findings,
  );
}

/** Unlike Promise.all it waits for every one, so that nothing still acts when a rollback begins. */
export async function allOf<T>(work: Promise<T>[]): Promise<T[]> {
  const findings = (await Promise.all(work.map(failuresOf))).flat();
  if (findings.length > 0) throw new RefloatError(distinct(findings));
  return Promise.all(work);
}
