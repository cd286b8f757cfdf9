import { WorkflowNotFoundError, WorkflowUpdateFailedError } from '@temporalio/client';
import { messageOf, RefloatError } from '../../../model/errors.js';
import { APPROVE_UPDATE, PAUSE_SIGNAL, RESUME_SIGNAL } from '../../../model/operation.js';
import { describeOperation, idOf } from '../../operations/operation.js';
import { whoServes } from '../../operations/workers.js';
import { endProcess } from '../../processes/identity.js';
import { isPrivateQueue, runnerSeat, watcherSeat } from '../../runner/registry.js';
import { grpcErrorOf, isOutage } from '../../temporal/client.js';
import { emit, note } from '../output.js';
import { isInteractive, requireAgreement } from '../prompt.js';
import { renderPlan } from '../views/report.js';
import { acknowledge, finish } from './ending.js';
import { follow, type FollowOptions } from './follow.js';
import { neglectHint, opsCommand, watchHint } from './hints.js';
import type { OpsFlags, Subject } from './look-up.js';
import { revive } from './revive.js';

const APPROVAL_LIMIT_MS = 30_000;

function requireOpen({ session, operation }: Subject): void {
  if (operation.isOpen) return;
  throw new RefloatError({
    code: 'OPERATION_CLOSED',
    message: `Operation ${idOf(operation)} has already ended.`,
    remedy: `See how with ${opsCommand(session, 'show', operation)}.`,
  });
}

async function followToEnd({ session, operation }: Subject, flags: OpsFlags, options: FollowOptions): Promise<void> {
  watcherSeat(operation.workflowId).claim();
  finish(session, flags, await follow(session, operation, options));
}

async function needsReviving({ session, operation }: Subject): Promise<boolean> {
  return operation.isOpen && (await whoServes(session.client, operation.taskQueue)) === 'no runner';
}

/** Ends a command that has handed the operation a message. */
async function acknowledgeWith(
  { session, operation }: Subject,
  flags: OpsFlags,
  what: string,
  next: string,
): Promise<void> {
  const now = (await describeOperation(session.client, operation)) ?? operation;
  const hint = now.isOpen && neglectHint(session, now, await whoServes(session.client, now.taskQueue));
  acknowledge(flags, now, `Operation ${idOf(now)} ${what}.`, [hint || next]);
}

export async function watch(subject: Subject, flags: OpsFlags): Promise<void> {
  await followToEnd(subject, flags, { approval: 'wait' });
}

export async function approve(subject: Subject, flags: OpsFlags): Promise<void> {
  requireOpen(subject);
  const { session, operation, handle } = subject;
  const notWaiting = (reason: string): RefloatError =>
    new RefloatError({
      code: 'NOTHING_TO_APPROVE',
      message: `Operation ${idOf(operation)} ${reason}.`,
      remedy: `See how it stands with ${opsCommand(session, 'show', operation)}.`,
    });
  if (operation.state?.waitingFor !== 'approval') throw notWaiting('has no plan that waits for approval');
  const hint = neglectHint(session, operation, await whoServes(session.client, operation.taskQueue));
  if (hint) throw new RefloatError({ code: 'NO_WORKER', message: 'Nothing can take the approval.', remedy: hint });

  if (operation.plan) note(`${renderPlan(operation.plan)}\n`);
  try {
    await session.client.withDeadline(Date.now() + APPROVAL_LIMIT_MS, () => handle.executeUpdate(APPROVE_UPDATE));
  } catch (error) {
    if (error instanceof WorkflowUpdateFailedError) throw notWaiting(`refused the approval: ${messageOf(error.cause)}`);
    if (!isOutage(error)) throw error;
    throw new RefloatError({
      code: 'NO_WORKER',
      message: `No worker confirmed the approval (${grpcErrorOf(error)?.details}), though one may still take it.`,
      remedy: `See how it stands with ${opsCommand(session, 'show', operation)}.`,
    });
  }
  await acknowledgeWith(subject, flags, 'is approved', watchHint(session, operation));
}

export async function pause(subject: Subject, flags: OpsFlags): Promise<void> {
  requireOpen(subject);
  const { session, operation, handle } = subject;
  await handle.signal(PAUSE_SIGNAL);
  const next = `Carry on with ${opsCommand(session, 'resume', operation)}.`;
  await acknowledgeWith(subject, flags, 'pauses at the next point where waiting costs the cluster nothing', next);
}

export async function resume(subject: Subject, flags: OpsFlags): Promise<void> {
  const { session, operation, handle } = subject;
  if (await needsReviving(subject)) await revive(session, operation);
  if (operation.isOpen) await handle.signal(RESUME_SIGNAL).catch(ignoreIfClosed);
  const approval = flags.yes ? 'give' : isInteractive() ? 'ask' : flags.detach ? 'leave' : 'wait';
  await followToEnd(subject, flags, { approval, detachWhen: flags.detach ? 'begun' : undefined });
}

export async function cancel(subject: Subject, flags: OpsFlags): Promise<void> {
  requireOpen(subject);
  const { session, operation, handle } = subject;
  // First, so that a revived runner wakes up to the cancel and not to its next step.
  await handle.cancel();
  if (await needsReviving(subject)) await revive(session, operation);
  if (flags.detach) return acknowledgeWith(subject, flags, 'is being cancelled', watchHint(session, operation));
  await followToEnd(subject, flags, { approval: 'ignore' });
}

export async function abandon(subject: Subject, flags: OpsFlags): Promise<void> {
  requireOpen(subject);
  const { operation, handle } = subject;
  const { workflowId, taskQueue } = operation;
  const name = idOf(operation);
  note('Abandoning rolls nothing back, and may leave etcd stopped. `refloat ops cancel` rolls back.');
  await requireAgreement(`Abandon operation ${name}?`, flags);
  await handle.terminate('Abandoned with `refloat ops abandon`');
  const runner = isPrivateQueue(taskQueue) && runnerSeat(taskQueue).holder();
  if (runner) await endProcess(runner, 2000);

  const summary = `Operation ${name} is abandoned. The hosts stay as they are until the next operation takes over.`;
  const next = ['Run `refloat status` to see how the cluster stands.'];
  const json = { version: 1, operation: name, workflowId, outcome: 'done', code: 'OK', summary, next };
  emit(flags, json, [summary, ...next].join('\n'));
}

function ignoreIfClosed(error: unknown): void {
  if (!(error instanceof WorkflowNotFoundError)) throw error;
}
