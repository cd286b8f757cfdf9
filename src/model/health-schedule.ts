import { healthSettingsOf } from './health/settings.js';
import type { Target } from './resources.js';
import { toMilliseconds } from './units.js';
import type { WantedSchedule } from './wanted-schedule.js';

/** The run keeps its own interval. This is only how soon it is revived, should somebody end it. */
const REVIVE_MS = toMilliseconds('15m');

export function healthSchedules({ cluster, hosted }: Target): WantedSchedule[] {
  if (hosted || !healthSettingsOf(cluster).isOn) return [];
  const when = { everyMs: REVIVE_MS };
  return [{ purpose: 'health', workflow: 'healthCheck', options: { watch: true }, when, lasting: true }];
}
