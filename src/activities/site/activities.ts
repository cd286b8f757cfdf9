import type { SshPool } from '../ssh/pool.js';

export type SiteActivities = Record<never, never>;

export const siteActivities: (pool: SshPool) => SiteActivities = () => ({});
