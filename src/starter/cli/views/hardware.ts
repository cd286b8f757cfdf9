import type { HardwareFinding } from '../../../model/hardware/findings.js';
import type { Report } from '../../../model/operation.js';
import { indent, table } from '../output.js';

/** A check that could not begin has plain findings, and is shown like any other refusal. */
export const isHardwareReport = ({ kind, findings }: Report): boolean =>
  kind === 'hardwareCheck' && findings.every((finding) => 'severity' in finding);

export function renderHardware(report: Report): string {
  const findings = report.findings as HardwareFinding[];
  if (findings.length === 0) return report.summary;
  const rows = findings.map(({ host = '-', severity, code, expected, found }) => [
    host,
    severity,
    code,
    expected,
    found,
  ]);
  const remedies = new Set(findings.map(({ code, remedy }) => `${code}: ${remedy}`));
  return [
    table([['HOST', 'SEVERITY', 'CODE', 'EXPECTED', 'FOUND'], ...rows]),
    `To mend:\n${indent([...remedies].join('\n'))}`,
    report.summary,
  ].join('\n\n');
}
