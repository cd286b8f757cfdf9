import { EXIT_CODES, type Plan, type Report } from '../../../model/operation.js';
import type { CommonFlags } from '../flags/common.js';
import { emit, indent, note, table } from '../output.js';
import { renderFindings } from './findings.js';
import { isHardwareReport, renderHardware } from './hardware.js';

export const paragraphs = (...parts: (string | undefined | false)[]): string => parts.filter(Boolean).join('\n\n');

/** Hosts that do the same things are shown together. */
function renderHostSteps(hosts: Plan['hosts']): string[] {
  const hostsBySteps = new Map<string, string[]>();
  for (const { host, steps } of hosts) {
    const list = steps.map((step) => `- ${step}`).join('\n');
    hostsBySteps.set(list, [...(hostsBySteps.get(list) ?? []), host]);
  }
  return [...hostsBySteps].map(([list, names]) => indent(`On ${names.join(', ')}:\n${indent(list)}`));
}

export function renderPlan({ title, facts, hosts, warnings, files = [] }: Plan): string {
  return paragraphs(
    `Plan: ${title}`,
    indent(table(facts.map(({ label, value }) => [label, value]))),
    ...renderHostSteps(hosts),
    ...files.map((file) => indent(`${file.title}:\n${indent(file.text.trimEnd())}`)),
    indent(warnings.map((warning) => `Warning: ${warning}`).join('\n')),
  );
}

export function renderReport({ summary, hosts, findings, next }: Report): string {
  return paragraphs(
    summary,
    indent(table(hosts.map(({ host, state }) => [host, state]))),
    renderFindings(findings),
    next.length > 0 && `Next:\n${indent(next.join('\n'))}`,
  );
}

/** Ends a command with an operation's report. Like every error, one of failure is told on stderr. */
export function conclude(flags: Pick<CommonFlags, 'output'>, report: Report, { withPlan = false } = {}): void {
  const plan = withPlan && report.plan && renderPlan(report.plan);
  const exitCode = EXIT_CODES[report.outcome];
  process.exitCode = exitCode;
  if (isHardwareReport(report)) return emit(flags, report, renderHardware(report));
  emit(flags, report, paragraphs(plan, exitCode === 0 && renderReport(report)));
  if (exitCode !== 0) note(renderReport(report));
}
