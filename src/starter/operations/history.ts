import { type Client, type ConnectionLike, defaultPayloadConverter, type WorkflowHandle } from '@temporalio/client';
import type { Payload } from '@temporalio/common';
import { setTimeout as sleep } from 'node:timers/promises';
import type { OperationInput } from '../../model/operation.js';
import { grpcErrorOf, throughOutages } from '../temporal/client.js';

export type HistoryEvent = NonNullable<Awaited<ReturnType<WorkflowHandle['fetchHistory']>>['events']>[number];

export interface Execution {
  workflowId: string;
  runId: string;
}

const CLOSE_EVENT_ONLY = 2;
const MISMATCH_TRIES = 8;

export function decode<Value>(payload: Payload | null | undefined): Value | undefined {
  return payload ? defaultPayloadConverter.fromPayload<Value>(payload) : undefined;
}

export function timeOf({ eventTime }: HistoryEvent): number {
  return Number(eventTime?.seconds ?? 0) * 1000 + (eventTime?.nanos ?? 0) / 1e6;
}

export function isClosing(event: HistoryEvent): boolean {
  return Boolean(
    event.workflowExecutionCompletedEventAttributes ??
    event.workflowExecutionFailedEventAttributes ??
    event.workflowExecutionTerminatedEventAttributes ??
    event.workflowExecutionCanceledEventAttributes ??
    event.workflowExecutionTimedOutEventAttributes,
  );
}

/**
 * A long poll that a late notice wakes inside Temporal is refused as if the history had changed, and the same request
 * then works. A history that really has changed is refused every time.
 */
async function throughLateNotices<Page>(poll: () => Promise<Page>): Promise<Page> {
  for (let tries = 1; ; tries++) {
    try {
      return await poll();
    } catch (error) {
      if (tries === MISMATCH_TRIES || !grpcErrorOf(error)?.details.includes('branch token')) throw error;
      await sleep(250);
    }
  }
}

/** Yields a run's history by long poll, one batch at a time and from its start, until the run closes. */
export async function* tailHistory(
  connection: Pick<ConnectionLike, 'workflowService'>,
  namespace: string,
  { workflowId, runId }: Execution,
  { closeOnly = false, onOutage }: { closeOnly?: boolean; onOutage?: () => void } = {},
): AsyncGenerator<HistoryEvent[]> {
  let nextPageToken: Uint8Array | undefined;
  const request = {
    namespace,
    execution: { workflowId, runId },
    waitNewEvent: true,
    ...(closeOnly && { historyEventFilterType: CLOSE_EVENT_ONLY }),
  };
  do {
    const page = await throughLateNotices(() =>
      throughOutages(
        () => connection.workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken }),
        onOutage,
      ),
    );
    nextPageToken = page.nextPageToken;
    yield page.history?.events ?? [];
  } while (nextPageToken?.length);
}

/** The event that closed a run, once there is one. */
export async function awaitClose(
  connection: Pick<ConnectionLike, 'workflowService'>,
  namespace: string,
  execution: Execution,
): Promise<HistoryEvent> {
  for await (const [event] of tailHistory(connection, namespace, execution, { closeOnly: true })) {
    if (event) return event;
  }
  throw new Error(`The history of ${execution.workflowId} ended with no closing event`);
}

export async function inputOf(client: Client, { workflowId, runId }: Execution): Promise<OperationInput> {
  const { history } = await client.workflowService.getWorkflowExecutionHistory({
    namespace: client.options.namespace,
    execution: { workflowId, runId },
    maximumPageSize: 1,
  });
  return decode(history?.events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads?.[0]) as OperationInput;
}
