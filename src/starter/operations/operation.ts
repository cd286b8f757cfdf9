import { type Client, type WorkflowExecutionInfo, WorkflowNotFoundError } from '@temporalio/client';
import { RefloatError } from '../../model/errors.js';
import { type OperationKind, type OperationMemo, optionSchemas } from '../../model/operation.js';
import type { Execution } from './history.js';

/** An operation as Temporal knows it, with no worker's help. */
export interface Operation extends Execution, OperationMemo {
  kind: OperationKind;
  taskQueue: string;
  startedAt: Date;
  isOpen: boolean;
}

const KINDS = Object.keys(optionSchemas);
const OF_OUR_KINDS = `WorkflowType IN (${KINDS.map((kind) => `"${kind}"`).join(', ')})`;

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
  const { state, plan } = (memo ?? {}) as OperationMemo;
  const isOpen = status.name === 'RUNNING';
  return { workflowId, runId, kind: type as OperationKind, taskQueue, startedAt: startTime, isOpen, state, plan };
}

export async function describeOperation(
  client: Client,
  { workflowId, runId }: { workflowId: string; runId?: string },
): Promise<Operation | undefined> {
  try {
    const description = await client.workflow.getHandle(workflowId, runId).describe();
    return KINDS.includes(description.type) ? toOperation(description) : undefined;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

/** Newest first. Temporal's index lags behind the workflows, so those that it calls open are asked themselves. */
export async function listOperations(client: Client): Promise<Operation[]> {
  const operations: Operation[] = [];
  for await (const info of client.workflow.list({ query: OF_OUR_KINDS })) {
    const listed = toOperation(info);
    operations.push((listed.isOpen && (await describeOperation(client, listed))) || listed);
  }
  return operations.sort((a, b) => b.startedAt.getTime() - a.startedAt.getTime());
}

export function noSuchOperation(id?: string): RefloatError {
  return new RefloatError({
    code: 'OPERATION_NOT_FOUND',
    message: id === undefined ? 'No operation is open.' : `No operation has the id "${id}".`,
    remedy: 'See `refloat ops list`, with the REFLOAT_HOME or TEMPORAL_ADDRESS that the operation was started with.',
  });
}

/** Finds an operation by either of its ids. With no id, it is the one that is open. */
export async function findOperation(client: Client, id?: string, { orNewest = false } = {}): Promise<Operation> {
  const byWorkflowId = id && (await describeOperation(client, { workflowId: id }));
  if (byWorkflowId) return byWorkflowId;

  const operations = await listOperations(client);
  const matches = operations.filter((operation) => (id === undefined ? operation.isOpen : idOf(operation) === id));
  if (id === undefined && matches.length > 1) {
    throw new RefloatError({
      code: 'OPERATION_AMBIGUOUS',
      message: `${matches.length} operations are open.`,
      remedy: `Name one of: ${matches.map(idOf).join(', ')}.`,
    });
  }
  const found = matches[0] ?? (id === undefined && orNewest ? operations[0] : undefined);
  if (!found) throw noSuchOperation(id);
  return found;
}
