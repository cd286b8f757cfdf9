import type { Finding } from '../../model/errors.js';
import type { Outcome, Report } from '../../model/operation.js';
import { decode, type HistoryEvent } from './history.js';
import { idOf, type Operation } from './operation.js';

const SEE_STATUS = 'Run `refloat status` to see how the cluster stands.';

/** A report on an operation that could not make its own. */
export function reportOn(operation: Operation, outcome: Outcome, summary: string, finding: Finding): Report {
  const { kind, state, plan } = operation;
  const about = { operation: idOf(operation), kind, cluster: state?.cluster ?? '' };
  return { version: 1, ...about, outcome, code: finding.code, summary, hosts: [], findings: [finding], next: [], plan };
}

function ownReport(close: HistoryEvent): Report | undefined {
  const payloads =
    close.workflowExecutionCompletedEventAttributes?.result ??
    close.workflowExecutionFailedEventAttributes?.failure?.applicationFailureInfo?.details;
  const report = decode<Partial<Report> | null>(payloads?.payloads?.[0]);
  return report?.outcome === undefined ? undefined : (report as Report);
}

/** How an operation ended, from the event that closed its workflow. */
export function reportOf(operation: Operation, close: HistoryEvent): Report {
  const report = ownReport(close);
  if (report) return report;
  const terminated = close.workflowExecutionTerminatedEventAttributes;
  if (terminated) {
    return reportOn(operation, 'stopped', 'The operation was abandoned.', {
      code: 'OPERATION_ABANDONED',
      message: `${terminated.identity || 'Someone'} ended it with no rollback, so the hosts stay as they are.`,
      remedy: SEE_STATUS,
    });
  }
  const reason = close.workflowExecutionFailedEventAttributes?.failure?.message ?? 'it was cancelled or timed out';
  return reportOn(operation, 'stopped', 'The operation ended early.', {
    code: 'UNEXPECTED',
    message: `The workflow closed without a report: ${reason}.`,
    remedy: SEE_STATUS,
  });
}
