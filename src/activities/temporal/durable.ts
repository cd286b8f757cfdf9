import { once } from 'node:events';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { findingsOf, RefloatError } from '../../model/errors.js';
import type { TransferProgress } from '../../model/operation.js';
import { FINDINGS_FAILURE, type Limits } from '../../model/timeouts.js';
import { isTransient, persist } from '../patience.js';

const HEARTBEAT_MS = 500;

export interface Call {
  signal: AbortSignal;
  onProgress: (progress: TransferProgress) => void;
  limits: Limits;
}

export type Activity<Request, Result> = (request: Request, limits: Limits) => Promise<Result>;

function timedOut({ host, timeout, timeoutMs }: Limits): RefloatError {
  return new RefloatError({
    code: 'STEP_TIMED_OUT',
    host,
    message: `A step did not end within ${timeoutMs / 1000} s.`,
    remedy: `If it only needs longer, raise the limit with --timeout ${timeout}=DURATION.`,
  });
}

/**
 * Makes an activity of `work`, which must be safe to repeat. It heartbeats, keeps to its deadline and rides out lost
 * connections by itself. Temporal's own retry is left for a lost worker, which may stay away for any length of time.
 */
export function durable<Request, Result>(
  work: (request: Request, call: Call) => Promise<Result>,
): Activity<Request, Result> {
  return async (request, limits) => {
    const context = Context.current();
    const stop = new AbortController();
    const deadline = setTimeout(() => stop.abort(timedOut(limits)), limits.timeoutMs);
    const cancel = (): void => stop.abort(context.cancellationSignal.reason);
    context.cancellationSignal.addEventListener('abort', cancel);

    let progress: TransferProgress | undefined;
    const heartbeat = setInterval(() => context.heartbeat(progress), HEARTBEAT_MS);
    const call: Call = { signal: stop.signal, onProgress: (latest) => (progress = latest), limits };
    try {
      // Work that is stuck in a hung disk hears no signal, so it is left behind.
      const stopped = once(stop.signal, 'abort').then(() => Promise.reject(stop.signal.reason as Error));
      return await Promise.race([persist(() => work(request, call), limits.reconnectMs, stop.signal), stopped]);
    } catch (error) {
      if (context.cancellationSignal.aborted) throw context.cancellationSignal.reason;
      const cause: unknown = stop.signal.aborted ? stop.signal.reason : error;
      const findings = findingsOf(cause, limits.host);
      if (!(cause instanceof RefloatError)) context.log.error('Unexpected error', { error: cause });
      throw ApplicationFailure.nonRetryable(
        new RefloatError(findings).message,
        FINDINGS_FAILURE,
        findings,
        isTransient(cause),
      );
    } finally {
      clearTimeout(deadline);
      clearInterval(heartbeat);
    }
  };
}
