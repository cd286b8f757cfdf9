import type { Diagnosis } from '../diagnosis.js';
import { toMilliseconds } from '../units.js';

/** Operations stop members on purpose, and report their own failures. One that hangs must still be heard of. */
const BUSY_PATIENCE_MS = toMilliseconds('10m');

export type Verdict = Pick<Diagnosis, 'health' | 'problems'>;

export interface AlertState {
  /** The state that the operator last heard of. */
  reported: string;
  /** Since when the checks have found another. */
  differsSince?: number;
}

/** Leaves out sizes and ages, which change all the time. */
function signatureOf({ health, problems }: Verdict): string {
  return [health, ...new Set(problems.map(({ code, host = '' }) => `${code} ${host}`).sort())].join('\n');
}

/** Being well at the first check is no news. */
export const NOTHING_REPORTED: AlertState = { reported: signatureOf({ health: 'healthy', problems: [] }) };

/** A change must show in two checks running, so that an election or one dropped connection wakes nobody. */
export function judgeChange(
  { reported, differsSince }: AlertState,
  verdict: Verdict,
  { now, isBusy }: { now: number; isBusy: boolean },
): { alerts: AlertState; isNews: boolean } {
  const signature = signatureOf(verdict);
  if (signature === reported) return { alerts: { reported }, isNews: false };
  const isNews = differsSince !== undefined && (!isBusy || now - differsSince >= BUSY_PATIENCE_MS);
  return { alerts: isNews ? { reported: signature } : { reported, differsSince: differsSince ?? now }, isNews };
}
