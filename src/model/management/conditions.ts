import { countOf } from '../units.js';
import type { Condition, Run, StatusFinding } from './status.js';

/** A condition, before it is given its subject and its time. */
export type Verdict = Pick<Condition, 'status' | 'reason' | 'message'>;

export const holds = (reason: string, message: string): Verdict => ({ status: 'True', reason, message });
export const fails = (reason: string, message: string): Verdict => ({ status: 'False', reason, message });

export function reasonOf(code: string): string {
  return code.toLowerCase().replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** Tells the first finding in full. The status lists them all. */
export function failsBy([first, ...rest]: StatusFinding[], lead = ''): Verdict {
  const { code, host, message, remedy } = first!;
  const more = rest.length > 0 && `(${countOf(rest.length, 'more finding')} in the status.)`;
  return fails(reasonOf(code), [lead, host && `${host}:`, message, remedy, more].filter(Boolean).join(' '));
}

export const isOpen = (run: Run | undefined): run is Run & { finishedAt: undefined } =>
  run !== undefined && run.finishedAt === undefined;

export function verdictOnRun(run: Run, reasons: { open: string; done: string }): Verdict {
  if (run.finishedAt === undefined) {
    if (run.waitingFor === 'resume') return fails('Paused', `${run.id} is paused.`);
    return fails(reasons.open, `The workflow ${run.workflowId} is running.`);
  }
  if (run.outcome === 'done')
    return holds(run.code === 'ALREADY_DONE' ? 'AlreadyDone' : reasons.done, run.summary ?? '');
  const findings = run.findings ?? [];
  // Warnings may come before the finding that decided it.
  const decisive = findings.toSorted((a, b) => Number(b.code === run.code) - Number(a.code === run.code));
  return decisive.length > 0 ? failsBy(decisive, run.summary) : fails(reasonOf(run.outcome ?? ''), run.summary ?? '');
}

/** A condition keeps its time for as long as its status stays. */
export function conditionsOf(
  verdicts: Record<string, Verdict | undefined>,
  before: Condition[] = [],
  observedGeneration: number | undefined,
  now: Date,
): Condition[] {
  return Object.entries(verdicts).flatMap(([type, verdict]) => {
    if (verdict === undefined) return [];
    const unchanged = before.find((one) => one.type === type && one.status === verdict.status);
    const lastTransitionTime = unchanged?.lastTransitionTime ?? now.toISOString().replace(/\.\d+Z$/, 'Z');
    return { type, ...verdict, lastTransitionTime, observedGeneration };
  });
}

export function conditionIn(status: { conditions?: Condition[] } | undefined, type: string): Condition | undefined {
  return status?.conditions?.find((one) => one.type === type);
}
