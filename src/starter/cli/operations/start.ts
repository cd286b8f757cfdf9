import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { RefloatError } from '../../../model/errors.js';
import type { OperationInput, OperationKind } from '../../../model/operation.js';
import { formatAge } from '../../../model/units.js';
import { describeOperation, idOf, type Operation } from '../../operations/operation.js';
import { startOptionsOf } from '../../operations/request.js';
import { whoServes } from '../../operations/workers.js';
import type { StandbyRunner } from '../../runner/launch.js';
import { newPrivateQueue } from '../../runner/registry.js';
import { note } from '../output.js';
import { requireAgreement } from '../prompt.js';
import { watchHint } from './hints.js';
import { revive } from './revive.js';
import type { Session } from './session.js';

export interface Request {
  kind: OperationKind;
  workflowId: string;
  input: OperationInput;
  /** Nobody needs to be asked: the command agrees, or changes nothing. */
  isAgreed: boolean;
  /** A shared queue, or else a runner for a queue of the operation's own. */
  taskQueue?: string;
  runner?: StandbyRunner;
}

async function start({ client, service }: Session, request: Request): Promise<Operation | undefined> {
  const { kind, workflowId, input, runner, taskQueue = newPrivateQueue() } = request;
  try {
    const { firstExecutionRunId: runId } = await client.workflow.start(kind, {
      workflowId,
      taskQueue,
      ...startOptionsOf(kind, input),
    });
    await runner?.assign({ workflowId, runId, taskQueue, local: service.isEmbedded });
    return { workflowId, runId, kind, taskQueue, startedAt: new Date(), isOpen: true };
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return undefined;
    throw error;
  }
}

async function attach(session: Session, operation: Operation, { runner, isAgreed }: Request): Promise<void> {
  const served = await whoServes(session.client, operation.taskQueue);
  const age = formatAge(Date.now() - operation.startedAt.getTime());
  const origin = `operation ${idOf(operation)}, started ${age} ago by ${operation.state?.startedBy ?? 'someone'}`;
  if (served === 'remote runner') {
    throw new RefloatError({
      code: 'OPERATION_IN_PROGRESS',
      message: `The same request is running elsewhere, as ${origin}.`,
      remedy: watchHint(session, operation),
    });
  }
  note(`The same request is already open, as ${origin}.`);
  if (served !== 'no runner') return runner?.dismiss();
  const yes = isAgreed || operation.state?.waitingFor === 'approval';
  await revive(session, operation, { runner, beforeWaking: () => requireAgreement('Carry on with it?', { yes }) });
}

/** Starts the request's workflow, or takes up the one that the same request left open. */
export async function startOrAttach(session: Session, request: Request): Promise<Operation> {
  for (;;) {
    const started = await start(session, request);
    if (started) return started;
    const earlier = await describeOperation(session.client, { workflowId: request.workflowId });
    if (!earlier?.isOpen) continue;
    await attach(session, earlier, request);
    return earlier;
  }
}
