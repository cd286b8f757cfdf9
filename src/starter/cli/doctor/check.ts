import { type Finding, findingsOf } from '../../../model/errors.js';
import { table } from '../output.js';
import { renderFindings } from '../views/findings.js';

export interface Check {
  name: string;
  /** A problem would stop a restore, and a warning would not. */
  state: 'ok' | 'warning' | 'problem' | 'skipped';
  detail: string;
  findings: Finding[];
}

export type Verdict = Partial<Omit<Check, 'name'>>;

/** Whatever `look` throws is a problem, and stops no other check. */
export async function check(name: string, look: () => Verdict | Promise<Verdict>): Promise<Check> {
  try {
    const { findings = [], state = findings.length > 0 ? 'warning' : 'ok', detail = '' } = await look();
    return { name, state, detail, findings };
  } catch (error) {
    const findings = findingsOf(error);
    return { name, state: 'problem', detail: [...new Set(findings.map(({ code }) => code))].join(', '), findings };
  }
}

export function renderChecks(checks: Check[]): string {
  const rows = table(checks.map(({ state, name, detail }) => [state, name, detail]));
  return [rows, renderFindings(checks.flatMap(({ findings }) => findings))].join('\n\n').trimEnd();
}
