import type { SshPool } from '../ssh/pool.js';

export type MaintenanceActivities = Record<never, never>;

export const maintenanceActivities: (pool: SshPool) => MaintenanceActivities = () => ({});
