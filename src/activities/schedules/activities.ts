import type { SshPool } from '../ssh/pool.js';

export type ScheduleActivities = Record<never, never>;

export const scheduleActivities: (pool: SshPool) => ScheduleActivities = () => ({});
