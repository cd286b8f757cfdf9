import { z } from 'zod';
import { durationBetween } from './fields.js';

const interval = durationBetween('1s', '1h').optional().describe('The time between checks.');

/** For a Kubernetes cluster, whose etcd is checked but not healed. */
export const healthCheckFields = {
  healthCheck: z.strictObject({ interval }).optional().describe('Turns on health checks of its etcd.'),
};

export const healthFields = {
  healthCheck: z
    .strictObject({
      interval,
      healAfter: durationBetween('1s', '7d')
        .optional()
        .describe('How long a member must stay down before autoHeal acts.'),
      healBackoff: durationBetween('1s', '6h')
        .optional()
        .describe('The wait after a heal. It doubles with each further one.'),
    })
    .optional()
    .describe('Turns on health checks.'),
  autoHeal: z.boolean().optional().describe('Start or replace a member that stays down. It turns on health checks.'),
};
