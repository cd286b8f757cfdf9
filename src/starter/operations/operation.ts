import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { unlessGone } from '../../activities/temporal/gone.js';
import { SCHEDULE_ID_PREFIX, type ScheduleMark } from '../../model/backups/schedules.js';
import { RefloatError } from '../../model/errors.js';
import { type OperationKind, type OperationMemo, optionSchemas, SEARCH_ATTRIBUTES } from '../../model/operation.js';
import type { Execution } from './history.js';

/** An operation as Temporal knows it, with no worker's help. */
export interface Operation extends Execution, OperationMemo {
  kind: OperationKind;
  taskQueue: string;
  startedAt: Date;
  isOpen: boolean;
  /** Present if a schedule started it. */
  schedule?: ScheduleMark;
}

const KINDS = Object.keys(optionSchemas);
const OF_OUR_KINDS = `WorkflowType IN (${KINDS.map((kind) => `"${kind}"`).join(', ')})`;
/** Temporal sets this on every run that a schedule starts. */
const SCHEDULED_BY = 'TemporalScheduledById';

const newestFirst = (a: Operation, b: Operation): number => b.startedAt.getTime() - a.startedAt.getTime();

/** The operation id. Until a worker has begun the workflow there is none, and the workflow id stands in. */
export function idOf({ state, workflowId }: Operation): string {
  return state?.operation ?? workflowId;
}

function toOperation({
  workflowId,
  runId,
  type,
  taskQueue,
  startTime,
  status,
  memo,
}: Omit<WorkflowExecutionInfo, 'raw'>): Operation {
  const { state, plan, schedule } = (memo ?? {}) as Partial<Operation>;
  const isOpen = status.name === 'RUNNING';
  return {
    workflowId,
    runId,
    kind: type as OperationKind,
    taskQueue,
    startedAt: startTime,
    isOpen,
    state,
    plan,
    schedule,
  };
}

export async function describeOperation(
  client: Client,
  { workflowId, runId }: { workflowId: string; runId?: string },
): Promise<Operation | undefined> {
  const description = await client.workflow.getHandle(workflowId, runId).describe().catch(unlessGone);
  return description && KINDS.includes(description.type) ? toOperation(description) : undefined;
}

/** Temporal's index lags behind the workflows, so those that it calls open are asked themselves. */
async function search(client: Client, condition?: string, limit?: number): Promise<Operation[]> {
  const operations: Operation[] = [];
  const query = condition === undefined ? OF_OUR_KINDS : `${OF_OUR_KINDS} AND ${condition}`;
  for await (const info of client.workflow.list({ query, pageSize: limit })) {
    const listed = toOperation(info);
    operations.push((listed.isOpen && (await describeOperation(client, listed))) || listed);
    if (operations.length === limit) break;
  }
  return operations;
}

/** A server too old for the query costs time, and must not cost the operator their `ops` commands. */
function unscheduled(client: Client): Promise<Operation[]> {
  return search(client, `${SCHEDULED_BY} IS NULL`).catch(async () =>
    (await search(client)).filter(({ schedule }) => schedule === undefined),
  );
}

/** Any run that is open, and the last that ended: Temporal lists them in that order. */
async function latestScheduledRuns(client: Client): Promise<Operation[]> {
  const runs: Operation[] = [];
  for await (const { scheduleId } of client.schedule.list()) {
    if (!scheduleId.startsWith(SCHEDULE_ID_PREFIX)) continue;
    const latest = await search(client, `${SCHEDULED_BY} = ${JSON.stringify(scheduleId)}`, 2);
    runs.push(...latest.slice(0, latest[0]?.isOpen ? 2 : 1));
  }
  return runs;
}

/** Newest first. Schedules leave thousands of runs, so unless `all` is asked for only their latest are among them. */
export async function listOperations(client: Client, { all = false } = {}): Promise<Operation[]> {
  const found = await Promise.all(
    all ? [search(client)] : [unscheduled(client), latestScheduledRuns(client).catch(() => [])],
  );
  return found.flat().sort(newestFirst);
}

async function findById(client: Client, id: string): Promise<Operation | undefined> {
  const hasId = (operation: Operation): boolean => idOf(operation) === id;
  // The service may not know the attribute, and an operation sets it only once it has begun.
  const indexed = await search(client, `${SEARCH_ATTRIBUTES.operation} = ${JSON.stringify(id)}`).catch(() => undefined);
  return indexed?.find(hasId) ?? (await listOperations(client, { all: indexed === undefined })).find(hasId);
}

export function noSuchOperation(id?: string): RefloatError {
  return new RefloatError({
    code: 'OPERATION_NOT_FOUND',
    message: id === undefined ? 'No operation is open.' : `No operation has the id "${id}".`,
    remedy: 'See `refloat ops list`, with the REFLOAT_HOME or TEMPORAL_ADDRESS that the operation was started with.',
  });
}

/** Finds an operation by either of its ids. With no id, it is the one that is open, and never a scheduled run. */
export async function findOperation(client: Client, id?: string, { orNewest = false } = {}): Promise<Operation> {
  if (id !== undefined) {
    const found = (id && (await describeOperation(client, { workflowId: id }))) || (await findById(client, id));
    if (!found) throw noSuchOperation(id);
    return found;
  }

  const operations = (await unscheduled(client)).sort(newestFirst);
  const open = operations.filter(({ isOpen }) => isOpen);
  if (open.length > 1) {
    throw new RefloatError({
      code: 'OPERATION_AMBIGUOUS',
      message: `${open.length} operations are open.`,
      remedy: `Name one of: ${open.map(idOf).join(', ')}.`,
    });
  }
  const found = open[0] ?? (orNewest ? operations[0] : undefined);
  if (!found) throw noSuchOperation();
  return found;
}
