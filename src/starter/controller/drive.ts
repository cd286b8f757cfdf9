// Moves one resource's operation on by one step: follows it, finds it, or starts it.
import { isOpen } from '../../model/management/conditions.js';
import { familyKeyOf } from '../../model/management/family.js';
import { keyOf, refOf, type Reconciled } from '../../model/management/objects.js';
import type { Run } from '../../model/management/status.js';
import { dueAfter, type DueRule } from '../../model/management/when-to-run.js';
import type { OperationKind, OptionsOf } from '../../model/operation.js';
import type { Document } from '../../model/resources.js';
import type { Context } from './context.js';
import { lost, workflowIdOf } from './runs.js';
import type { Turn } from './turns.js';

export interface Subject<Kind extends OperationKind = OperationKind> {
  kind: Kind;
  resource: Reconciled;
  /** As the status has it. */
  known?: Run;
}

export interface Wish<Kind extends OperationKind> {
  cluster: string;
  documents: Document[];
  options: OptionsOf<Kind>;
  inputs: string;
  /** By default, `dueAfter`. */
  due?: DueRule;
}

export interface Driven {
  run?: Run;
  /** Why one that is due has not started. */
  waits?: string;
}

export function subjectOf<Kind extends OperationKind>(resource: Reconciled, kind: Kind): Subject<Kind> {
  return { kind, resource, known: resource.status?.operation };
}

export function turnOf({ resources }: Context, resource: Reconciled, { kind, waitingFor }: Omit<Turn, 'family'>): Turn {
  return { family: familyKeyOf(resource, resources.cache.view(resource.metadata.namespace)), kind, waitingFor };
}

function track(context: Context, { resource }: Subject, run: Run): Run {
  const { runs, turns, wake } = context;
  const key = keyOf(refOf(resource));
  turns.note(run.workflowId, isOpen(run) ? turnOf(context, resource, run) : undefined);
  if (isOpen(run))
    runs.follow(
      run,
      (delayMs) => wake(key, delayMs),
      () => wake(key),
    );
  return run;
}

/** The known run as it stands now. Temporal is asked only if it was open. */
export async function refresh(context: Context, subject: Subject): Promise<Run | undefined> {
  const { known } = subject;
  if (!isOpen(known)) return known;
  const latest = await context.runs.latest(known.workflowId);
  const kept = latest?.runId === known.runId && { paused: known.paused, startedAt: known.startedAt };
  return track(context, subject, latest ? { ...latest, ...kept } : lost(known));
}

/** A run that the status lacks, since it was lost, or since a controller died before it could write it. */
async function findUnknown(context: Context, subject: Subject): Promise<Run | undefined> {
  const workflowId = workflowIdOf(subject.resource, subject.kind);
  if (context.runs.hasNoneBut(workflowId, subject.known)) return undefined;
  const latest = await context.runs.latest(workflowId);
  return latest && latest.runId !== subject.known?.runId ? track(context, subject, latest) : undefined;
}

/** A run that has just ended is given as it is, so that its ending is written before the next begins. */
export async function drive<Kind extends OperationKind>(
  context: Context,
  subject: Subject<Kind>,
  wish: Wish<Kind> | undefined,
): Promise<Driven> {
  const { resource, kind, known } = subject;
  if (isOpen(known)) return { run: await refresh(context, subject) };
  const unknown = await findUnknown(context, subject);
  if (unknown || wish === undefined) return { run: unknown ?? known };
  const { cluster, documents, inputs } = wish;
  const key = keyOf(refOf(resource));
  const due = (wish.due ?? dueAfter)(known, inputs, context.backoffMs);
  if (due === undefined) return { run: known };
  if (due > Date.now()) {
    context.wake(key, due - Date.now());
    return { run: known };
  }

  const workflowId = workflowIdOf(resource, kind);
  if (!context.mayAct(resource.metadata.namespace)) throw new Error('It no longer leads');
  const waits = context.turns.take(workflowId, turnOf(context, resource, { kind }), key);
  if (waits) return { run: known, waits };
  const options = { ...wish.options, startedBy: `${key}, through ${context.identity}` };
  const attempt = known?.inputs === inputs ? known.attempt + 1 : 1;
  try {
    const run = await context.runs.start(
      kind,
      workflowId,
      { version: 1, cluster, documents, options },
      { inputs, attempt },
    );
    return { run: track(context, subject, run) };
  } catch (error) {
    context.turns.note(workflowId, undefined);
    throw error;
  }
}

/** Cancels what is open, and gives it for as long as it is. */
export async function cancelOpen(context: Context, subject: Subject): Promise<Run | undefined> {
  const run = isOpen(subject.known) ? await refresh(context, subject) : await findUnknown(context, subject);
  if (!isOpen(run)) return undefined;
  await context.runs.cancel(run);
  return run;
}
