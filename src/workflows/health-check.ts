import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  ApplicationFailure,
  CancellationScope,
  continueAsNew,
  scheduleActivity,
  startChild,
} from '@temporalio/workflow';
import type { z } from 'zod';
import type { HealthEvent, HealthReport, WatchRequest } from '../activities/maintenance/checks.js';
import { healthAlert } from '../model/alerts.js';
import { fullNameOf } from '../model/documents/selection.js';
import { checkAgainst, checkDocuments, resolveTarget } from '../model/documents/target.js';
import { describeFinding } from '../model/errors.js';
import { NOTHING_REPORTED } from '../model/health/alerts.js';
import { HEAL_MEMO, healWorkflowId, operationOf, type Heal } from '../model/health/heal.js';
import { healthSettingsOf } from '../model/health/settings.js';
import { healthCheckOptions } from '../model/options/maintenance.js';
import { resolveTimeouts, type Timeouts } from '../model/timeouts.js';
import { sendAlert } from './engine/alerts.js';
import { asRefloatError } from './engine/failures.js';
import { inputSchema } from './engine/run-operation.js';
import { Steps } from './engine/steps.js';

const healthInput = inputSchema.extend({ options: healthCheckOptions.optional() });

type Input = z.infer<typeof healthInput>;

export interface HealthCheckReport extends HealthReport {
  version: 1;
  cluster: string;
  outcome: 'done';
  /** `OK`, or the code of the first problem. */
  code: string;
}

function awaitEvent(request: WatchRequest, timeouts: Timeouts): Promise<HealthEvent> {
  const { intervalMs } = healthSettingsOf(request.target.cluster);
  return scheduleActivity('watchHealth', [request], {
    summary: `check ${request.target.name} until something changes`,
    startToCloseTimeout: '5m',
    heartbeatTimeout: timeouts.heartbeat,
    retry: { initialInterval: intervalMs, maximumInterval: intervalMs, backoffCoefficient: 1 },
  });
}

/** A heal is an operation like any other. The checks go on beside it, and it outlives them. */
async function beginHeal(input: Input, cluster: string, heal: Heal): Promise<void> {
  const { kind, options } = operationOf(heal);
  await startChild(kind, {
    workflowId: healWorkflowId(cluster),
    args: [{ ...input, options: { ...options, yes: true, startedBy: 'autoHeal', timeouts: input.options?.timeouts } }],
    memo: { [HEAL_MEMO]: heal },
    parentClosePolicy: 'ABANDON',
    cancellationType: 'ABANDON',
  }).catch((error: unknown) => {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  });
}

/** It tries once, so as not to hold up the checks. False if the webhook did not take it. */
async function tell(steps: Steps, { name, cluster }: WatchRequest['target'], news: HealthReport): Promise<boolean> {
  const url = cluster.spec.alerts?.webhook;
  if (url === undefined) return true;
  const failures = await sendAlert(steps, healthAlert(name, url, news, new Date().toISOString()), 0);
  // The next run would not know of a cancellation that came meanwhile.
  const scope = CancellationScope.current();
  if (scope.consideredCancelled) await scope.cancelRequested;
  return failures.length === 0;
}

function check(raw: unknown): { input: Input; target: WatchRequest['target'] } {
  try {
    const input = checkAgainst(healthInput, raw, 'input');
    return { input, target: resolveTarget(checkDocuments(input.documents), input.cluster) };
  } catch (error) {
    throw failureOf('refused', error);
  }
}

function failureOf(outcome: 'refused' | 'failed', error: unknown): ApplicationFailure {
  const { findings } = asRefloatError(error);
  const { code } = findings[0]!;
  const report = { version: 1, outcome, code, hosts: [], findings };
  return ApplicationFailure.nonRetryable(findings.map(describeFinding).join('\n'), code, report);
}

/**
 * Checks a cluster once and reports, or with `watch` goes on for good. Each run then lasts until there is something to
 * say or to do, and passes `watch` on to the next, so no history grows.
 */
export async function healthCheck(
  raw: unknown,
  watch: WatchRequest['watch'] = { alerts: NOTHING_REPORTED },
): Promise<HealthCheckReport> {
  const { input, target } = check(raw);
  const timeouts = resolveTimeouts(target.cluster.spec.timeouts, input.options?.timeouts);
  const steps = new Steps(timeouts);
  if (!input.options?.watch) {
    const found = await steps
      .named('check the cluster')
      .checkHealth(target)
      .catch((error: unknown) => Promise.reject(failureOf('failed', error)));
    return { version: 1, cluster: target.name, outcome: 'done', code: found.problems[0]?.code ?? 'OK', ...found };
  }

  const event = await awaitEvent({ target, watch }, timeouts);
  if (event.heal) await beginHeal(input, fullNameOf(target.cluster), event.heal);
  // What nobody has heard is still news at the next checks.
  const isUnheard = event.news && !(await tell(steps, target, event.news));
  return continueAsNew<typeof healthCheck>(input, isUnheard ? { ...event.watch, alerts: watch.alerts } : event.watch);
}
