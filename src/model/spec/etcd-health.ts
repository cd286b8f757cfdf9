import { z } from 'zod';
import { DURATION_PATTERN, toMilliseconds } from '../units.js';
import { duration } from './fields.js';

/** A malformed duration has its own message. */
const between = (least: string, most: string): typeof duration =>
  duration.refine((value) => {
    if (!DURATION_PATTERN.test(value)) return true;
    return toMilliseconds(value) >= toMilliseconds(least) && toMilliseconds(value) <= toMilliseconds(most);
  }, `must be between ${least} and ${most}`);

const interval = between('1s', '1h').optional().describe('The time between checks.');

/** For a Kubernetes cluster, whose etcd is checked but not healed. */
export const healthCheckFields = {
  healthCheck: z.strictObject({ interval }).optional().describe('Turns on health checks of its etcd.'),
};

export const healthFields = {
  healthCheck: z
    .strictObject({
      interval,
      healAfter: between('1s', '7d').optional().describe('How long a member must stay down before autoHeal acts.'),
      healBackoff: between('1s', '6h').optional().describe('The wait after a heal. It doubles with each further one.'),
    })
    .optional()
    .describe('Turns on health checks.'),
  autoHeal: z.boolean().optional().describe('Start or replace a member that stays down. It turns on health checks.'),
};
