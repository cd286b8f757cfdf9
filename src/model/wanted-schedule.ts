/** A cluster has at most one schedule for each. */
export const SCHEDULE_PURPOSES = ['backup', 'drill', 'health', 'defrag'] as const;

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
