import type { SshPool } from '../ssh/pool.js';

export type RolloutActivities = Record<never, never>;

export const rolloutActivities: (pool: SshPool) => RolloutActivities = () => ({});
