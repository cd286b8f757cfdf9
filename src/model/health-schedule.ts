import type { Target } from './resources.js';
import type { WantedSchedule } from './wanted-schedule.js';

export const healthSchedules: (target: Target) => WantedSchedule[] = () => [];
