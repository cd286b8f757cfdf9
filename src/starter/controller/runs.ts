// The workflows of resources, as Temporal knows them. Each resource has one workflow id for each kind of operation, so
// its latest run can always be found, whatever became of its status.
import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { unlessGone } from '../../activities/temporal/gone.js';
import { messageOf } from '../../model/errors.js';
import type { Reconciled } from '../../model/management/objects.js';
import type { Run } from '../../model/management/status.js';
import {
  APPROVE_UPDATE,
  PAUSE_SIGNAL,
  RESUME_SIGNAL,
  type OperationInput,
  type OperationKind,
  type OperationMemo,
} from '../../model/operation.js';
import { awaitClose, tailHistory } from '../operations/history.js';
import { reportOf } from '../operations/reports.js';
import { Timeline } from '../operations/timeline.js';

const ANSWER_MS = 10_000;
/** A status shows the current step at most this often. */
const STEP_MS = 1000;
const MOST_FINDINGS = 20;

type Mark = Pick<Run, 'inputs' | 'attempt'>;

export interface RunSettings {
  taskQueue: string;
  uiUrl?: string;
}

export function workflowIdOf({ metadata: { namespace, name, uid } }: Reconciled, kind: string): string {
  return `${namespace}/${name}-${kind}-${uid.slice(0, 8)}`;
}

export function lost(run: Run): Run {
  const message = `Temporal no longer knows the workflow ${run.workflowId}.`;
  const remedy = 'See how the cluster stands. If the operation still holds its hosts, go on with --take-over.';
  const finding = { code: 'OPERATION_LOST', message, remedy };
  const ending = { outcome: 'stopped', code: finding.code, summary: 'How it ended is unknown.', findings: [finding] };
  return { ...run, ...ending, step: undefined, waitingFor: undefined, finishedAt: new Date().toISOString() };
}

export class Runs {
  /** By run id. */
  private readonly timelines = new Map<string, Timeline>();
  /** By workflow id, the latest run as far as this process knows, or null for none. */
  private readonly newest = new Map<string, string | null>();
  /** The ids of runs that this process has told to pause. */
  private readonly paused = new Set<string>();

  constructor(
    private readonly client: Client,
    private readonly settings: RunSettings,
    private readonly warn: (message: string) => void,
  ) {}

  inTime<T>(call: (client: Client) => Promise<T>): Promise<T> {
    return this.client.withDeadline(Date.now() + ANSWER_MS, () => call(this.client));
  }

  /** False when Temporal must be asked. */
  hasNoneBut(workflowId: string, known: Run | undefined): boolean {
    const newest = this.newest.get(workflowId);
    return newest === null || (newest !== undefined && newest === known?.runId);
  }

  /** Another leader may have started some. */
  forget(): void {
    this.newest.clear();
  }

  async latest(workflowId: string): Promise<Run | undefined> {
    const found = await this.inTime(({ workflow }) => workflow.getHandle(workflowId).describe()).catch(unlessGone);
    this.newest.set(workflowId, found?.runId ?? null);
    if (found === undefined) return undefined;
    const { type: kind, runId, startTime, closeTime } = found;
    const { resource, state, plan } = (found.memo ?? {}) as OperationMemo & { resource?: Mark };
    const run = {
      ...this.begun(kind, { workflowId, runId }, resource ?? { inputs: '', attempt: 1 }, startTime),
      id: state?.operation,
      phase: state?.phase,
      plan: kind === 'restore' && plan ? { ...plan, files: undefined } : undefined,
      warnings: kind !== 'restore' && plan?.warnings.length ? plan.warnings.slice(0, MOST_FINDINGS) : undefined,
    };
    if (closeTime) return { ...run, ...(await this.endingOf(found)), finishedAt: closeTime.toISOString() };
    return { ...run, waitingFor: state?.waitingFor, step: this.timelines.get(runId)?.running.at(-1)?.summary };
  }

  async start(kind: OperationKind, workflowId: string, input: OperationInput, mark: Mark): Promise<Run> {
    this.newest.delete(workflowId);
    const { firstExecutionRunId: runId } = await this.inTime(({ workflow }) =>
      workflow.start(kind, {
        workflowId,
        taskQueue: this.settings.taskQueue,
        args: [input],
        memo: { resource: mark },
        staticSummary: `${kind} of ${input.cluster}`,
        workflowTaskTimeout: '5s',
      }),
    );
    this.newest.set(workflowId, runId);
    return this.begun(kind, { workflowId, runId }, mark, new Date());
  }

  /** Calls `changed` with a delay whenever an open run has moved on, and `ended` once. */
  follow({ workflowId, runId }: Run, changed: (delayMs: number) => void, ended: () => void): void {
    if (this.timelines.has(runId)) return;
    const timeline = new Timeline();
    this.timelines.set(runId, timeline);
    const { connection, options } = this.client;
    const tail = async (): Promise<void> => {
      for await (const events of tailHistory(connection, options.namespace, { workflowId, runId })) {
        const changes = timeline.read(events);
        const waits = changes.some((change) => change.type === 'state' && change.state.waitingFor);
        if (changes.length > 0) changed(waits ? 0 : STEP_MS);
      }
    };
    void tail()
      .then(ended, (error: unknown) => {
        this.warn(`Lost sight of the workflow ${workflowId}: ${messageOf(error)}`);
        changed(STEP_MS);
      })
      .finally(() => [this.timelines, this.paused].forEach((kept) => kept.delete(runId)));
  }

  /** A pause goes into the status first, and is sent at the next pass, so that no crash leaves one that nobody ends. */
  async setPaused(run: Run, isPaused: boolean): Promise<Run> {
    const { workflowId, runId, finishedAt, paused } = run;
    if (finishedAt !== undefined) return run;
    if (paused && !(isPaused && this.paused.has(runId))) {
      const signal = isPaused ? PAUSE_SIGNAL : RESUME_SIGNAL;
      await this.inTime(({ workflow }) => workflow.getHandle(workflowId, runId).signal(signal)).catch(unlessGone);
      this.paused[isPaused ? 'add' : 'delete'](runId);
    }
    return { ...run, paused: isPaused || undefined };
  }

  async approve({ workflowId, runId }: Run): Promise<void> {
    await this.inTime(({ workflow }) =>
      workflow.getHandle(workflowId, runId).executeUpdate(APPROVE_UPDATE, { updateId: 'approve' }),
    );
  }

  async cancel({ workflowId, runId }: Run): Promise<void> {
    await this.inTime(({ workflow }) => workflow.getHandle(workflowId, runId).cancel()).catch(unlessGone);
  }

  private begun(kind: string, { workflowId, runId }: Pick<Run, 'workflowId' | 'runId'>, mark: Mark, at: Date): Run {
    const path = ['namespaces', this.client.options.namespace, 'workflows', workflowId, runId, 'history'];
    const url =
      this.settings.uiUrl && [this.settings.uiUrl.replace(/\/+$/, ''), ...path.map(encodeURIComponent)].join('/');
    return { kind, workflowId, runId, url, ...mark, startedAt: at.toISOString() };
  }

  private async endingOf({
    workflowId,
    runId,
    type,
    taskQueue,
    startTime,
  }: WorkflowExecutionDescription): Promise<Partial<Run>> {
    const close = await awaitClose(this.client.connection, this.client.options.namespace, { workflowId, runId });
    const operation = {
      workflowId,
      runId,
      kind: type as OperationKind,
      taskQueue,
      startedAt: startTime,
      isOpen: false,
    };
    const { outcome, code, summary, findings, next, result } = reportOf(operation, close);
    return {
      outcome,
      code,
      summary,
      findings: findings.length > 0 ? findings.slice(0, MOST_FINDINGS) : undefined,
      next: next.length > 0 ? next : undefined,
      clusters: type === 'pluginApply' ? (result?.clusters as Run['clusters']) : undefined,
    };
  }
}
