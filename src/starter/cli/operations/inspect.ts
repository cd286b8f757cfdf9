import type { Report } from '../../../model/operation.js';
import { formatAge } from '../../../model/units.js';
import { awaitClose } from '../../operations/history.js';
import { idOf, listOperations, type Operation } from '../../operations/operation.js';
import { reportOf } from '../../operations/reports.js';
import { Timeline } from '../../operations/timeline.js';
import { type Served, whoServes } from '../../operations/workers.js';
import { emit, indent, table } from '../output.js';
import { paragraphs, renderPlan, renderReport } from '../views/report.js';
import { plainStepLine } from '../views/steps.js';
import type { OpsFlags } from './control.js';
import { neglectHint } from './hints.js';
import { hasNeverRun, lookUp } from './look-up.js';
import { openSession, type Session } from './session.js';

const CLOSED_LISTED = 20;

/** An open operation is served by someone, and a closed one has a report. */
interface Standing {
  operation: Operation;
  served?: Served;
  report?: Report;
}

async function standingOf({ client, service }: Session, operation: Operation): Promise<Standing> {
  if (operation.isOpen) return { operation, served: await whoServes(client, operation.taskQueue) };
  return { operation, report: reportOf(operation, await awaitClose(client.connection, service.namespace, operation)) };
}

function describeStanding({ operation: { state }, served, report }: Standing): string {
  if (report) return report.code === 'OK' ? report.outcome : `${report.outcome} (${report.code})`;
  const waits = { approval: 'waiting for approval', resume: 'paused' };
  const doing = state?.waitingFor ? waits[state.waitingFor] : `open: ${state?.phase ?? 'not begun'}`;
  if (served === 'no runner') return `${doing}, with no live runner`;
  return served === 'no workers' ? `${doing}, with no worker` : doing;
}

function toJson({ operation, served, report }: Standing): object {
  const { workflowId, runId, kind, taskQueue, startedAt, state } = operation;
  return {
    ...state,
    operation: idOf(operation),
    workflowId,
    runId,
    kind,
    taskQueue,
    startedAt,
    waitingFor: report ? undefined : state?.waitingFor,
    outcome: report?.outcome ?? 'open',
    code: report?.code ?? 'OK',
    hasWorker: served && !['no runner', 'no workers'].includes(served),
  };
}

const ageOf = ({ startedAt }: Operation): string => `${formatAge(Date.now() - startedAt.getTime())} ago`;

export async function list(flags: OpsFlags): Promise<void> {
  const standings: Standing[] = [];
  const hints: (string | undefined)[] = [];
  if (!hasNeverRun(flags)) {
    const session = await openSession(flags);
    const operations = await listOperations(session.client);
    const closed = operations.filter(({ isOpen }) => !isOpen).slice(0, flags.all ? undefined : CLOSED_LISTED);
    for (const operation of [...operations.filter(({ isOpen }) => isOpen), ...closed]) {
      const standing = await standingOf(session, operation);
      standings.push(standing);
      hints.push(standing.served && neglectHint(session, operation, standing.served));
    }
  }
  const rows = standings.map((standing) => {
    const { operation } = standing;
    const { cluster = '', startedBy = '' } = operation.state ?? {};
    return [idOf(operation), operation.kind, cluster, ageOf(operation), startedBy, describeStanding(standing)];
  });
  const text =
    rows.length > 0 ? table([['OPERATION', 'KIND', 'CLUSTER', 'STARTED', 'BY', 'STATE'], ...rows]) : 'No operations.';
  emit(
    flags,
    { version: 1, outcome: 'done', code: 'OK', operations: standings.map(toJson) },
    paragraphs(text, ...hints),
  );
}

export async function show(id: string | undefined, flags: OpsFlags): Promise<void> {
  const { session, operation, handle } = await lookUp(id, flags, { orNewest: true });
  const standing = await standingOf(session, operation);
  const timeline = new Timeline();
  timeline.read((await handle.fetchHistory()).events ?? []);
  timeline.readPending(await handle.describe());

  const { report, served } = standing;
  const { state, kind, workflowId, taskQueue, startedAt, plan = report?.plan } = operation;
  const steps = timeline.steps.filter(({ status }) => !report || status !== 'running');
  const facts = [
    ['Operation', idOf(operation)],
    ['Kind', state ? `${kind} of ${state.cluster}` : kind],
    ['Started', `${startedAt.toISOString()} (${ageOf(operation)})${state ? ` by ${state.startedBy}` : ''}`],
    ['Workflow', `${workflowId} on the task queue ${taskQueue}`],
    ['State', describeStanding(standing)],
  ];
  const text = paragraphs(
    table(facts),
    plan && renderPlan(plan),
    steps.length > 0 && `Steps:\n${indent(steps.map(plainStepLine).join('\n'))}`,
    report && renderReport(report),
    served && neglectHint(session, operation, served),
  );
  const toDate = (time?: number): Date | undefined => (time === undefined ? undefined : new Date(time));
  const stepsJson = steps.map((step) => ({
    ...step,
    startedAt: toDate(step.startedAt),
    endedAt: toDate(step.endedAt),
  }));
  emit(flags, { version: 1, ...toJson(standing), plan, steps: stepsJson, report }, text);
}
