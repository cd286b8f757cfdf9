import type { WorkflowExecutionDescription } from '@temporalio/client';
import type { OperationState, Plan, TransferProgress } from '../../model/operation.js';
import { decode, type HistoryEvent, timeOf } from './history.js';

export interface Step {
  /** `HOST: what it does`, or just what it does. */
  summary: string;
  startedAt: number;
  endedAt?: number;
  status: 'running' | 'done' | 'failed' | 'cancelled';
  progress?: TransferProgress;
  /** Why the last attempt failed, while the step is being tried again. */
  retrying?: string;
}

export type Change =
  | { type: 'started' | 'ended'; step: Step }
  | { type: 'plan'; plan: Plan }
  | { type: 'state'; state: OperationState }
  | { type: 'stuck'; reason: string };

/** A workflow task fails for this cause when the workflow's own code throws, or no longer fits its history. */
const CODE_FAULT_CAUSES = [14, 24];

/** Turns a run's history into what an operator cares about. */
export class Timeline {
  readonly steps: Step[] = [];
  private readonly open = new Map<string, { activityId: string; step: Step }>();

  get running(): Step[] {
    return [...this.open.values()].map(({ step }) => step);
  }

  read(events: HistoryEvent[]): Change[] {
    return events.flatMap((event) => [...this.stepChanges(event), ...otherChanges(event)]);
  }

  /** Heartbeats and retries are not in history. */
  readPending({ raw }: WorkflowExecutionDescription): void {
    for (const { activityId, step } of this.open.values()) {
      const pending = raw.pendingActivities?.find((activity) => activity.activityId === activityId);
      const heartbeat = decode<Partial<TransferProgress> | null>(pending?.heartbeatDetails?.payloads?.[0]);
      if (typeof heartbeat?.bytes === 'number') step.progress = heartbeat as TransferProgress;
      step.retrying = pending?.lastFailure?.message?.split('\n')[0];
    }
  }

  private stepChanges(event: HistoryEvent): Change[] {
    const activityId = event.activityTaskScheduledEventAttributes?.activityId;
    const summary = decode<string>(event.userMetadata?.summary);
    if (activityId && summary) {
      const step: Step = { summary, startedAt: timeOf(event), status: 'running' };
      this.steps.push(step);
      this.open.set(String(event.eventId), { activityId, step });
      return [{ type: 'started', step }];
    }

    const done = event.activityTaskCompletedEventAttributes;
    const failed = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
    const key = String((done ?? failed ?? event.activityTaskCanceledEventAttributes)?.scheduledEventId);
    const step = this.open.get(key)?.step;
    if (!step) return [];
    this.open.delete(key);
    step.endedAt = timeOf(event);
    step.status = done ? 'done' : failed ? 'failed' : 'cancelled';
    step.retrying = undefined;
    return [{ type: 'ended', step }];
  }
}

function otherChanges(event: HistoryEvent): Change[] {
  const memo = event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields;
  const [plan, state] = [decode<Plan>(memo?.plan), decode<OperationState>(memo?.state)];
  const fault = event.workflowTaskFailedEventAttributes;
  const changes: Change[] = [];
  if (plan) changes.push({ type: 'plan', plan });
  if (state) changes.push({ type: 'state', state });
  if (fault && CODE_FAULT_CAUSES.includes(fault.cause ?? 0)) {
    changes.push({ type: 'stuck', reason: fault.failure?.message ?? 'no reason was given' });
  }
  return changes;
}
