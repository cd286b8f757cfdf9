import type { Target } from './resources.js';
import type { WantedSchedule } from './wanted-schedule.js';

export function drillSchedules({ cluster }: Target): WantedSchedule[] {
  const { drill, timeZone } = cluster.spec.backup ?? {};
  if (drill?.schedule === undefined) return [];
  const when = { cron: drill.schedule, timeZone };
  return [{ purpose: 'drill', workflow: 'snapshotDrill', options: { scheduled: true }, when }];
}
