import type { SshPool } from '../ssh/pool.js';

export type DrillActivities = Record<never, never>;

export const drillActivities: (pool: SshPool) => DrillActivities = () => ({});
