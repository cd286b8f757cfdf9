// When the controller starts a workflow, and when it approves one.
import { digestOf } from '../digest.js';
import { toMilliseconds } from '../units.js';
import { ANNOTATIONS } from './names.js';
import type { Objects, Reconciled } from './objects.js';
import type { ClusterResourceStatus, Run } from './status.js';

type Restore = Objects['EtcdRestore'];

const LONGEST_BACKOFF_MS = toMilliseconds('10m');
const LONGEST_CONFIRM_MS = toMilliseconds('1d');

/** What a restore may be refused for, and yet run once it is there. */
const STILL_MISSING = ['SNAPSHOT_NOT_FOUND', 'STORE_EMPTY', 'STORE_NOT_SET', 'REFERENCE_UNRESOLVED'];

/** When to run again, in milliseconds since 1970. Zero is at once, and undefined is never. */
export type Due = number | undefined;

export type DueRule = (last: Run | undefined, inputs: string, backoffMs: number) => Due;

const OUT_OF_REACH = ['API_DOWN', 'HOST_UNREACHABLE', 'POD_UNREACHABLE', 'MANAGEMENT_UNREACHABLE', 'ETCD_DOWN'];

/** The digest that a run is marked with: of what it depends on, and of the annotation that asks for another try. */
export function inputsOf({ metadata }: Reconciled, ...parts: unknown[]): string {
  return digestOf([...parts, metadata.annotations?.[ANNOTATIONS.retry]]);
}

function afterBackoff({ finishedAt, attempt }: Run, backoffMs: number): number {
  return Date.parse(finishedAt!) + Math.min(backoffMs * 2 ** (attempt - 1), LONGEST_BACKOFF_MS);
}

/**
 * New inputs run at once. A refusal touched nothing and may be mended on the hosts, unseen, so it is tried again. What
 * failed midway would restart members each time, and waits for a person.
 */
export function dueAfter(last: Run | undefined, inputs: string, backoffMs: number): Due {
  if (last?.finishedAt === undefined) return last ? undefined : 0;
  if (last.inputs !== inputs) return 0;
  const isWorthRetrying =
    last.code === 'OPERATION_LOST' ||
    (last.outcome === 'refused' && !['CANCELLED', 'NOT_SUPPORTED'].includes(last.code ?? ''));
  return isWorthRetrying ? afterBackoff(last, backoffMs) : undefined;
}

/**
 * Applying a hosted control plane again restarts nothing that is right, so any failure there is tried again, and so is
 * drift. A worker that has failed waits for a person, as a Cluster's does.
 */
export function hostedDueAfter(
  last: Run | undefined,
  inputs: string,
  backoffMs: number,
  { drift, observedAfter = '' }: ClusterResourceStatus,
): Due {
  if (last?.finishedAt === undefined || last.inputs !== inputs) return dueAfter(last, inputs, backoffMs);
  const hasDrifted = drift !== undefined && observedAfter >= last.finishedAt;
  if (last.outcome === 'done') return hasDrifted ? Date.parse(last.finishedAt) + backoffMs : undefined;
  const isOfWorker =
    last.outcome === 'failed' && last.findings?.every(({ host, code }) => host && !OUT_OF_REACH.includes(code));
  return isOfWorker && !hasDrifted ? undefined : afterBackoff(last, backoffMs);
}

/** A Job or an object that has failed would fail again, and stops the clusters after it until a person has looked. */
export function pluginDueAfter(last: Run | undefined, inputs: string, hasFailures: boolean, backoffMs: number): Due {
  if (last?.finishedAt === undefined || last.inputs !== inputs) return dueAfter(last, inputs, backoffMs);
  if (last.outcome === 'done' || (last.outcome === 'failed' && !hasFailures)) return 0;
  return OUT_OF_REACH.includes(last.code ?? '') ? afterBackoff(last, backoffMs) : dueAfter(last, inputs, backoffMs);
}

export function isRestoreOver(last: Run | undefined): boolean {
  return last?.finishedAt !== undefined && !(last.outcome === 'refused' && STILL_MISSING.includes(last.code ?? ''));
}

/** Time alone never starts a restore again. */
export function restoreDueAfter(last: Run | undefined, inputs: string): Due {
  if (last === undefined) return 0;
  return last.finishedAt === undefined || isRestoreOver(last) || last.inputs === inputs ? undefined : 0;
}

/** The hosts remember it. It is the same wherever the manifest is applied, and whatever its `confirm` says. */
export function requestIdOf({ metadata, spec }: Restore): string {
  return `${metadata.namespace}/${metadata.name}/${digestOf({ ...spec, confirm: undefined })}`;
}

/** Why `spec.confirm` does not approve the plan. Undefined if it does. */
export function confirmFault({ metadata, spec: { confirm, clusterRef } }: Restore, now: number): string | undefined {
  if (confirm === undefined) return 'It has no spec.confirm.';
  const notAfter = Date.parse(confirm.notAfter);
  if (confirm.cluster !== clusterRef.name) return 'Its spec.confirm names another cluster.';
  if (!(notAfter >= now)) return `Its spec.confirm lapsed at ${confirm.notAfter}.`;
  if (notAfter > Date.parse(metadata.creationTimestamp) + LONGEST_CONFIRM_MS)
    return 'Its spec.confirm would last for more than a day, and does not count.';
  return undefined;
}
