// Temporal terminates a workflow whose failure is over 2 MiB, and its report is then lost.
import { ApplicationFailure } from '@temporalio/workflow';
import { jsonBytes, LIMITS } from '../../model/documents/limits.js';
import { describeFinding, type Finding } from '../../model/errors.js';
import type { Report } from '../../model/operation.js';
import { countOf } from '../../model/units.js';

const FINDINGS_BYTES = 512 * 1024;
const LOGS_BYTES = 256 * 1024;

/** How many of the first values fit. */
function countWithin(values: unknown[], bytes: number): number {
  let used = 0;
  const over = values.findIndex((value) => (used += jsonBytes(value)) > bytes);
  return over === -1 ? values.length : over;
}

/** The report and the text of its failure. When hundreds of hosts fail, the later ones go without their logs. */
export function failedReport(report: Report): { report: Report; message: string } {
  const isWarning = ({ severity }: Finding): number => Number(severity === 'warning');
  const errorsFirst = report.findings.toSorted((a, b) => isWarning(a) - isWarning(b));
  const all = jsonBytes(report.findings) > FINDINGS_BYTES ? errorsFirst : report.findings;
  const bare = all.map((finding): Finding => ({ ...finding, log: undefined }));
  const logs = all.map(({ log = [] }) => log);
  const [kept, withLogs] = [countWithin(bare, FINDINGS_BYTES), countWithin(logs, LOGS_BYTES)];
  const findings = [...all.slice(0, withLogs), ...bare.slice(withLogs)].slice(0, kept);
  const note = `The report has no room for ${countOf(all.length - kept, 'more finding')}. Mend these, and run it again.`;
  const shown = errorsFirst.slice(0, LIMITS.problemsShown).map(describeFinding);
  const more = all.length > shown.length ? [`And ${all.length - shown.length} more.`] : [];
  return {
    report: { ...report, findings, next: kept < all.length ? [...report.next, note] : report.next },
    message: [report.summary, ...shown, ...more].join('\n'),
  };
}

/** What a workflow throws when it is not done. */
export function failureOf(whole: Report): ApplicationFailure {
  const { message, report } = failedReport(whole);
  return ApplicationFailure.nonRetryable(message, report.code, report);
}
