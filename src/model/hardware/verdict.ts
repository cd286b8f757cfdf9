import type { Report } from '../operation.js';
import { countOf } from '../units.js';
import { inReadingOrder, isError, type HardwareFinding } from './findings.js';

export type Verdict = Pick<Report, 'outcome' | 'code' | 'summary' | 'hosts' | 'findings'>;

function tally(findings: HardwareFinding[]): string {
  const errors = findings.filter(isError).length;
  const counts = Object.entries({ error: errors, warning: findings.length - errors });
  return counts.flatMap(([noun, count]) => (count > 0 ? countOf(count, noun) : [])).join(' and ');
}

export function verdictOn(hosts: string[], found: HardwareFinding[]): Verdict {
  const findings = inReadingOrder(found);
  const error = findings.find(isError);
  return {
    outcome: error ? 'refused' : 'done',
    code: error?.code ?? 'OK',
    summary: `Checked ${countOf(hosts.length, 'host')}: ${tally(findings) || 'nothing is wrong'}.`,
    // A host's errors come before its warnings.
    hosts: hosts.map((host) => ({ host, state: findings.find((one) => one.host === host)?.severity ?? 'ok' })),
    findings,
  };
}
