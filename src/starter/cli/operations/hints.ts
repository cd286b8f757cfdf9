import { quote } from 'shlex';
import { idOf, type Operation } from '../../operations/operation.js';
import type { Served } from '../../operations/workers.js';
import type { Session } from './session.js';

/** An `ops` command for this operation, ready to be pasted. */
export function opsCommand({ service }: Session, verb: string, operation: Operation): string {
  const local = service.isEmbedded && process.env.TEMPORAL_ADDRESS ? ' --local' : '';
  return `\`refloat ops ${verb} ${quote(idOf(operation))}${local}\``;
}

export function watchHint(session: Session, operation: Operation): string {
  return `Follow it with ${opsCommand(session, 'watch', operation)}.`;
}

/** What to tell the operator when nothing is working on an open operation. */
export function neglectHint(session: Session, operation: Operation, served: Served): string | undefined {
  const { taskQueue } = operation;
  if (served === 'no workers') {
    return `No worker polls the task queue ${taskQueue}. The operation goes on as soon as one does: \`refloat worker --task-queue ${quote(taskQueue)}\`.`;
  }
  if (served === 'no runner') {
    return `The operation has no live runner. Carry on with ${opsCommand(session, 'resume', operation)}, or stop it with ${opsCommand(session, 'cancel', operation)}.`;
  }
  return undefined;
}
