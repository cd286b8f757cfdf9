import type { SshPool } from '../ssh/pool.js';

export type ProvisioningActivities = Record<never, never>;

export const provisioningActivities: (pool: SshPool) => ProvisioningActivities = () => ({});
