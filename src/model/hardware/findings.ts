import type { Finding } from '../errors.js';
import type { Check } from '../spec/hardware.js';
import { listOf } from '../units.js';

export type Severity = NonNullable<Finding['severity']>;

export interface HardwareFinding extends Finding {
  severity: Severity;
  /** Its name in `spec.hardware.skip`. A host that cannot be looked at has none. */
  check?: Check;
  expected: string;
  found: string;
}

export interface Mismatch extends Omit<HardwareFinding, 'message'> {
  /** What was looked at, as the start of a sentence. */
  subject: string;
}

export function mismatch({ subject, ...rest }: Mismatch): HardwareFinding {
  return { ...rest, message: `${subject}: expected ${rest.expected}, found ${rest.found}.` };
}

/** A failure to look, which explains itself. */
export function failureAs(severity: Severity, expected: string, failure: Finding, check?: Check): HardwareFinding {
  return { ...failure, severity, check, expected, found: failure.message.replace(/\.$/, '') };
}

export const errorIf = (isError: boolean): Severity => (isError ? 'error' : 'warning');

export const isError = ({ severity }: HardwareFinding): boolean => severity === 'error';

export const asWarning = (finding: HardwareFinding): HardwareFinding => ({ ...finding, severity: 'warning' });

/** The cluster's own first, then by host, errors before warnings. */
export function inReadingOrder(findings: HardwareFinding[]): HardwareFinding[] {
  const keyOf = (finding: HardwareFinding): string => `${finding.host ?? ''}\0${finding.severity}`;
  return findings.toSorted((a, b) => Number(keyOf(a) > keyOf(b)) - Number(keyOf(a) < keyOf(b)));
}

/** A line for each thing found, however many hosts have it. */
export function summarise(findings: Finding[]): string[] {
  const hostsOf = new Map<string, string[]>();
  for (const { host, message, remedy } of findings) {
    const text = `${message} ${remedy}`;
    hostsOf.set(text, [...(hostsOf.get(text) ?? []), ...(host === undefined ? [] : [host])]);
  }
  return [...hostsOf].map(([text, hosts]) => (hosts.length > 0 ? `${listOf(hosts)}: ${text}` : text));
}
