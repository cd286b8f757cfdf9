import type { Report } from '../../../model/operation.js';
import { formatAge } from '../../../model/units.js';
import { BY_SCHEDULE, SKIPPED } from '../../../model/wanted-schedule.js';
import { awaitClose } from '../../operations/history.js';
import { idOf, listOperations, type Operation } from '../../operations/operation.js';
import { reportOf } from '../../operations/reports.js';
import { Timeline } from '../../operations/timeline.js';
import { type Served, whoServes } from '../../operations/workers.js';
import { findService } from '../../temporal/service.js';
import { emit, indent, note, table } from '../output.js';
import { paragraphs, renderPlan, renderReport } from '../views/report.js';
import { plainStepLine } from '../views/steps.js';
import { neglectHint } from './hints.js';
import { hasNeverRun, type OpsFlags, type Subject } from './look-up.js';
import { type Session, withSession } from './session.js';

const CLOSED_LISTED = 20;

/** An open operation is served by someone, and a closed one has a report. */
interface Standing {
  operation: Operation;
  served?: Served;
  hint?: string;
  report?: Report;
}

async function standingOf(session: Session, operation: Operation): Promise<Standing> {
  const { client, service } = session;
  if (!operation.isOpen) {
    return {
      operation,
      report: reportOf(operation, await awaitClose(client.connection, service.namespace, operation)),
    };
  }
  const served = await whoServes(client, operation.taskQueue);
  return { operation, served, hint: neglectHint(session, operation, served) };
}

async function listStandings(session: Session, { all }: OpsFlags): Promise<Standing[]> {
  const operations = await listOperations(session.client, { all });
  const ended = operations.filter(({ isOpen }) => !isOpen);
  const tooOld = new Set(all ? [] : ended.filter(({ schedule }) => !schedule).slice(CLOSED_LISTED));
  const closed = ended.filter((operation) => !tooOld.has(operation));
  const standings: Standing[] = [];
  for (const operation of [...operations.filter(({ isOpen }) => isOpen), ...closed]) {
    standings.push(await standingOf(session, operation));
  }
  return standings;
}

function describeStanding({ operation: { state }, served, report }: Standing): string {
  if (report?.code === SKIPPED) return 'skipped';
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
    scheduled: operation.schedule !== undefined,
    waitingFor: report ? undefined : state?.waitingFor,
    outcome: report?.outcome ?? 'open',
    code: report?.code ?? 'OK',
    hasWorker: served && !['no runner', 'no workers'].includes(served),
  };
}

const ageOf = ({ startedAt }: Operation): string => `${formatAge(Date.now() - startedAt.getTime())} ago`;

export async function list(flags: OpsFlags): Promise<void> {
  const standings = hasNeverRun(flags)
    ? []
    : await withSession(findService(flags, note), (session) => listStandings(session, flags));
  const rows = standings.map((standing) => {
    const { operation } = standing;
    const { state, schedule } = operation;
    const { cluster = schedule?.cluster ?? '', startedBy = schedule ? BY_SCHEDULE : '' } = state ?? {};
    return [idOf(operation), operation.kind, cluster, ageOf(operation), startedBy, describeStanding(standing)];
  });
  const text =
    rows.length > 0 ? table([['OPERATION', 'KIND', 'CLUSTER', 'STARTED', 'BY', 'STATE'], ...rows]) : 'No operations.';
  emit(
    flags,
    { version: 1, outcome: 'done', code: 'OK', operations: standings.map(toJson) },
    paragraphs(text, ...standings.map(({ hint }) => hint)),
  );
}

export async function show({ session, operation, handle }: Subject, flags: OpsFlags): Promise<void> {
  const standing = await standingOf(session, operation);
  const timeline = new Timeline();
  timeline.read((await handle.fetchHistory()).events ?? []);
  timeline.readPending(await handle.describe());

  const { report, hint } = standing;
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
    hint,
  );
  const toDate = (time?: number): Date | undefined => (time === undefined ? undefined : new Date(time));
  const stepsJson = steps.map((step) => ({
    ...step,
    startedAt: toDate(step.startedAt),
    endedAt: toDate(step.endedAt),
  }));
  emit(flags, { version: 1, ...toJson(standing), plan, steps: stepsJson, report }, text);
}
