import { healthSettingsOf } from './health/settings.js';
import type { Target } from './resources.js';
import { toMilliseconds } from './units.js';

/** A cluster has at most one schedule for each. */
export const SCHEDULE_PURPOSES = ['backup', 'drill', 'health'] as const;

export type SchedulePurpose = (typeof SCHEDULE_PURPOSES)[number];

/** The `startedBy` of every run that a schedule starts. */
export const BY_SCHEDULE = 'a schedule';

/** The code of a scheduled run that stood back for an operation. Its outcome is `done`, but it has done nothing. */
export const SKIPPED = 'SKIPPED';

/** A workflow that Temporal is to start again and again for one cluster, with the cluster's documents as its input. */
export interface WantedSchedule {
  /** With the cluster's name it gives the schedule its id. */
  purpose: SchedulePurpose;
  workflow: string;
  options: Record<string, unknown>;
  when: { cron: string; timeZone?: string } | { everyMs: number };
  /** Its run goes on for good, and the schedule only revives it. Any change to the schedule ends that run. */
  lasting?: true;
}

function backupSchedules({ cluster }: Target): WantedSchedule[] {
  const { schedule: cron, timeZone, keep } = cluster.spec.backup ?? {};
  if (cron === undefined) return [];
  const options = { scheduled: true, prune: keep !== undefined };
  return [{ purpose: 'backup', workflow: 'snapshotSave', options, when: { cron, timeZone } }];
}

function drillSchedules({ cluster }: Target): WantedSchedule[] {
  const { drill, timeZone } = cluster.spec.backup ?? {};
  if (drill?.schedule === undefined) return [];
  const when = { cron: drill.schedule, timeZone };
  return [{ purpose: 'drill', workflow: 'snapshotDrill', options: { scheduled: true }, when }];
}

/** The run keeps its own interval. This is only how soon it is revived, should somebody end it. */
const REVIVE_MS = toMilliseconds('15m');

function healthSchedules({ cluster, hosted }: Target): WantedSchedule[] {
  if (hosted || !healthSettingsOf(cluster).isOn) return [];
  const when = { everyMs: REVIVE_MS };
  return [{ purpose: 'health', workflow: 'healthCheck', options: { watch: true }, when, lasting: true }];
}

export function wantedSchedules(target: Target): WantedSchedule[] {
  return [...backupSchedules(target), ...drillSchedules(target), ...healthSchedules(target)];
}
