import type { Finding } from '../../../model/errors.js';
import { indent } from '../output.js';

function renderFinding({ code, host, message, remedy, log = [] }: Finding): string {
  const heading = `${code}${host === undefined ? '' : ` on ${host}`}: ${message}`;
  return [heading, ...log.map((line) => indent(`| ${line}`)), indent(remedy)].join('\n');
}

export function renderFindings(findings: Finding[]): string {
  return findings.map(renderFinding).join('\n');
}
