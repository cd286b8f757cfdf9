// What a cluster's conditions say.
import type { Finding } from '../errors.js';
import { fails, failsBy, holds, reasonOf, verdictOnRun, type Verdict } from './conditions.js';
import type { Reconciled } from './objects.js';
import type { ClusterResourceStatus, Run } from './status.js';

export interface Standing {
  findings: Finding[];
  /** The digest of what it should be. */
  inputs: string;
  run?: Run;
  /** Why nothing is started, if that is so. */
  held?: Verdict;
}

export function pausedVerdict(by: Reconciled): Verdict {
  return fails('Paused', `The ${by.kind} ${by.metadata.name} has the annotation refloat.dev/paused.`);
}

export function appliedVerdict({ findings, inputs, run, held }: Standing): Verdict {
  if (findings.length > 0) return failsBy(findings);
  const reasons = { open: 'Applying', done: 'Applied' };
  if (run && (run.finishedAt === undefined || run.inputs === inputs)) return verdictOnRun(run, reasons);
  return held ?? fails('Applying', 'It has changed since it was last applied.');
}

export function healthVerdict({ health, summary, advice = [], problems = [] }: ClusterResourceStatus): Verdict {
  if (health === undefined)
    return { status: 'Unknown', reason: 'Observing', message: 'It has not been looked at yet.' };
  if (health === 'healthy') return holds('Healthy', `It is ${summary}.`);
  const hint = advice[0] ?? problems[0]?.message;
  const message = [`It is ${health}: ${summary}.`, hint].filter(Boolean).join(' ');
  return { status: health === 'unknown' ? 'Unknown' : 'False', reason: reasonOf(health), message };
}

/** Health counts only if it was seen after the apply had ended. */
export function readyVerdict(applied: Verdict, run: Run | undefined, status: ClusterResourceStatus): Verdict {
  if (applied.status !== 'True') return applied;
  if ((status.observedAfter ?? '') < run!.finishedAt!)
    return fails('Observing', 'It is applied, and is being looked at.');
  const health = healthVerdict(status);
  return health.status === 'True' ? holds('Ready', health.message) : { ...health, status: 'False' };
}
