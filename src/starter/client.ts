// Operations for other programs. They run on shared workers, so `refloat worker` must serve the task queue.
import { type Client, WorkflowIdConflictPolicy, type WorkflowHandle } from '@temporalio/client';
import { setTimeout as sleep } from 'node:timers/promises';
import { whoAmI } from '../activities/local/who.js';
import { checkAgainst } from '../model/documents/target.js';
import {
  APPROVE_UPDATE,
  type OperationInput,
  type OperationKind,
  optionSchemas,
  type OptionsOf,
  PAUSE_SIGNAL,
  type Plan,
  type Report,
  RESUME_SIGNAL,
  SHARED_TASK_QUEUE,
} from '../model/operation.js';
import { awaitClose, type Execution } from './operations/history.js';
import {
  describeOperation,
  findOperation,
  listOperations,
  noSuchOperation,
  type Operation,
} from './operations/operation.js';
import { reportOf } from './operations/reports.js';
import { startOptionsOf, workflowIdOf } from './operations/request.js';

const LOOK_INTERVAL_MS = 200;

export interface OperationRequest<Kind extends OperationKind> {
  /** Paths in them are the worker's, and must be absolute. `loadDocuments` makes them so. */
  documents: unknown[];
  /** May be left out when the documents hold one cluster. */
  cluster?: string;
  options?: OptionsOf<Kind>;
}

export class OperationHandle {
  private readonly workflow: WorkflowHandle;

  constructor(
    private readonly temporal: Client,
    readonly execution: Execution,
  ) {
    this.workflow = temporal.workflow.getHandle(execution.workflowId, execution.runId);
  }

  /** Needs no worker. */
  async describe(): Promise<Operation> {
    const operation = await describeOperation(this.temporal, this.execution);
    if (!operation) throw noSuchOperation(this.execution.workflowId);
    return operation;
  }

  /** The plan, once it waits for approval. Undefined if the operation ends first, as a refused one does. */
  async awaitPlan(): Promise<Plan | undefined> {
    for (;;) {
      const { isOpen, state, plan } = await this.describe();
      if (!isOpen) return undefined;
      if (state?.waitingFor === 'approval') return plan;
      await sleep(LOOK_INTERVAL_MS);
    }
  }

  /** Fails unless a plan is waiting. */
  async approve(): Promise<void> {
    await this.workflow.executeUpdate(APPROVE_UPDATE);
  }

  pause(): Promise<void> {
    return this.workflow.signal(PAUSE_SIGNAL);
  }

  resume(): Promise<void> {
    return this.workflow.signal(RESUME_SIGNAL);
  }

  /** Rolls back what can be. */
  async cancel(): Promise<void> {
    await this.workflow.cancel();
  }

  /** Waits for the end, through any outage of Temporal. A refusal or a failure is a report too, and is not thrown. */
  async report(): Promise<Report> {
    const close = await awaitClose(this.temporal.connection, this.temporal.options.namespace, this.execution);
    return reportOf(await this.describe(), close);
  }
}

export class RefloatClient {
  constructor(
    private readonly temporal: Client,
    private readonly taskQueue: string = SHARED_TASK_QUEUE,
  ) {}

  /** While an operation is open, the same request gives that one. */
  async start<Kind extends OperationKind>(kind: Kind, request: OperationRequest<Kind>): Promise<OperationHandle> {
    const { documents, cluster } = request;
    const given = { startedBy: whoAmI(), ...request.options };
    const schema: (typeof optionSchemas)[OperationKind] = optionSchemas[kind];
    const options = checkAgainst(schema, given, 'options');
    const input: OperationInput = { version: 1, cluster, documents, options };
    const workflowId = workflowIdOf(kind, input);
    const { firstExecutionRunId: runId } = await this.temporal.workflow.start(kind, {
      ...startOptionsOf(kind, input),
      workflowId,
      taskQueue: this.taskQueue,
      workflowIdConflictPolicy: WorkflowIdConflictPolicy.USE_EXISTING,
    });
    return new OperationHandle(this.temporal, { workflowId, runId });
  }

  /** By its operation id or its workflow id, whoever started it. */
  async find(id: string): Promise<OperationHandle> {
    const { workflowId, runId } = await findOperation(this.temporal, id);
    return new OperationHandle(this.temporal, { workflowId, runId });
  }

  /** Newest first. */
  list(): Promise<Operation[]> {
    return listOperations(this.temporal);
  }
}
