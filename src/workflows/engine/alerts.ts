import { CancellationScope, proxySinks, type Sinks } from '@temporalio/workflow';
import type { Alert, OperationEnd } from '../../model/alerts.js';
import type { Finding } from '../../model/errors.js';
import { asRefloatError } from './failures.js';
import type { Steps } from './steps.js';

const DELIVERY_MS = 30_000;

/** A sink writes no history, and is silent in a replay. */
export const { metrics } = proxySinks<Sinks & { metrics: { operationEnded(end: OperationEnd): void } }>();

/** Gives why it was not delivered, and never fails. An operation that was cancelled halfway must be heard of too. */
export function sendAlert(steps: Steps, alert: Alert, retries: number): Promise<Finding[]> {
  return CancellationScope.nonCancellable(() =>
    steps.named(undefined, { timeoutMs: DELIVERY_MS, reconnectMs: 0 }).sendAlert({ ...alert, retries }),
  ).catch((error: unknown) => asRefloatError(error).findings);
}
