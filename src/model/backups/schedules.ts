import { digestOf } from '../digest.js';
import { RefloatError, type Finding } from '../errors.js';
import { isPlugin } from '../plugins/plugins.js';
import type { Document, Target } from '../resources.js';
import { DEFAULT_TIME_ZONE } from '../spec/schedule.js';
import { stateDirOf } from '../survey.js';
import { resolveTimeouts } from '../timeouts.js';
import { formatAge, listOf } from '../units.js';
import { BY_SCHEDULE, wantedSchedules, type SchedulePurpose, type WantedSchedule } from '../wanted-schedule.js';
import { readCron, type Calendar } from './cron.js';
import { describeKeep } from './retention.js';

export const SCHEDULE_ID_PREFIX = 'refloat.';

/** A save may try three members in turn, and then prune. */
const TRANSFERS_IN_A_RUN = 4;

export type Timing = { calendar: Calendar; timeZone: string } | { everyMs: number };

/** All that decides what a schedule does. */
export interface Behaviour {
  workflow: string;
  taskQueue: string;
  input: unknown;
  timing?: Timing;
}

/** In the memo of every run that a schedule starts, under `schedule`. */
export interface ScheduleMark {
  cluster: string;
  clusterId?: string;
  /** Where the cluster's hosts are, which tells two clusters apart until they have ids. */
  places: string[];
  appliedBy: string;
  lasting?: true;
}

export interface Definition extends Behaviour, Pick<WantedSchedule, 'purpose' | 'when' | 'lasting'> {
  timing: Timing;
  /** A run that takes longer is ended, and begun again. */
  runLimitMs?: number;
}

/** A schedule as Temporal has it. One that Refloat did not make has no mark. */
export interface ExistingSchedule {
  purpose: SchedulePurpose;
  digest: string;
  taskQueue: string;
  paused: boolean;
  mark?: ScheduleMark;
}

export function scheduleIdOf(cluster: string, purpose: SchedulePurpose): string {
  return `${SCHEDULE_ID_PREFIX}${purpose}.${cluster}`;
}

export function behaviourDigest({ workflow, taskQueue, input, timing }: Behaviour): string {
  return digestOf({ workflow, taskQueue, input, timing });
}

export function placesOf({ hosts, hosted }: Pick<Target, 'hosts' | 'hosted'>): string[] {
  if (hosted) return ['the management cluster'];
  return hosts.map((host) => `${host.spec.address}:${host.spec.ssh?.port ?? 22}${stateDirOf(host)}`);
}

export function timingOf(when: WantedSchedule['when']): Timing {
  if ('everyMs' in when) return when;
  const read = readCron(when.cron);
  if ('cause' in read) {
    throw new RefloatError({ code: 'FIELD_INVALID', message: `A schedule ${read.cause}.`, remedy: read.remedy });
  }
  return 'everyMs' in read ? read : { ...read, timeZone: when.timeZone ?? DEFAULT_TIME_ZONE };
}

export function definitionsOf(target: Target, documents: Document[], taskQueue: string): Definition[] {
  const { transfer, step } = resolveTimeouts(target.cluster.spec.timeouts);
  return wantedSchedules(target).map(({ options, ...schedule }) => ({
    ...schedule,
    taskQueue,
    timing: timingOf(schedule.when),
    runLimitMs: schedule.lasting ? undefined : TRANSFERS_IN_A_RUN * transfer + step,
    input: {
      version: 1,
      cluster: target.name,
      documents: documents.filter((one) => !isPlugin(one)),
      options: { ...options, startedBy: BY_SCHEDULE },
    },
  }));
}

/** Two sites may use the same private addresses, so ids decide where there are any. */
export function belongsTo({ mark }: ExistingSchedule, cluster: Pick<ScheduleMark, 'clusterId' | 'places'>): boolean {
  if (mark === undefined) return false;
  if (mark.clusterId !== undefined && cluster.clusterId !== undefined) return mark.clusterId === cluster.clusterId;
  return mark.places.some((place) => cluster.places.includes(place));
}

export function takenFinding(cluster: string, { purpose, mark }: ExistingSchedule): Finding {
  const addresses = mark?.places.map((place) => place.replace(/:[0-9]+\/.*/, '')) ?? [];
  const owner = mark
    ? `is that of another cluster named ${cluster}, on ${listOf(addresses)}, and was applied by ${mark.appliedBy}`
    : 'was not made by Refloat';
  return {
    code: 'SCHEDULE_TAKEN',
    message: `The schedule ${scheduleIdOf(cluster, purpose)} ${owner}.`,
    remedy: 'Give this cluster another name or Temporal namespace. If the other is gone, apply with --take-over.',
  };
}

export function describeDefinition({ purpose, when, timing, taskQueue }: Definition, { cluster }: Target): string {
  const times = 'cron' in when ? `"${when.cron}"` : `every ${formatAge(when.everyMs)}`;
  const keep = cluster.spec.backup?.keep;
  const keeping = purpose === 'backup' ? `; keeps ${keep ? describeKeep(keep) : 'every snapshot'}` : '';
  return `${times}${'timeZone' in timing ? ` in ${timing.timeZone}` : ''}, on the queue ${taskQueue}${keeping}`;
}
