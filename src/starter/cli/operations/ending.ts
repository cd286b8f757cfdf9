import { idOf, type Operation } from '../../operations/operation.js';
import type { CommonFlags } from '../flags/common.js';
import { emit } from '../output.js';
import { conclude } from '../views/report.js';
import type { Ending } from './follow.js';
import { opsCommand, watchHint } from './hints.js';
import type { Session } from './session.js';

/** Ends a command that leaves an operation open. */
export function acknowledge(flags: CommonFlags, operation: Operation, summary: string, next: string[]): void {
  const { workflowId, kind, state, plan } = operation;
  const about = {
    operation: idOf(operation),
    workflowId,
    kind,
    cluster: state?.cluster,
    waitingFor: state?.waitingFor,
  };
  const json = { version: 1, ...about, outcome: 'open', code: 'OK', summary, hosts: [], findings: [], next, plan };
  emit(flags, json, [summary, ...next].join('\n'));
}

export function finish(session: Session, flags: CommonFlags, ending: Ending, { withPlan = false } = {}): void {
  if ('report' in ending) return conclude(flags, ending.report, { withPlan });
  const { left: operation } = ending;
  const command = (verb: string): string => opsCommand(session, verb, operation);
  if (operation.state?.waitingFor === 'approval') {
    const next = `Approve it with ${command('approve')}, or drop it with ${command('cancel')}.`;
    return acknowledge(flags, operation, `Operation ${idOf(operation)} waits for approval.`, [next]);
  }
  acknowledge(flags, operation, `Operation ${idOf(operation)} is open.`, [watchHint(session, operation)]);
}
