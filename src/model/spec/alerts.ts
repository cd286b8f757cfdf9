import { z } from 'zod';
import { reference } from './fields.js';

/** Whoever has such a URL can post to it, so each is a reference, like any other secret. */
export const alertsSpec = z.strictObject({
  webhook: reference.optional().describe('A URL that is sent a JSON POST for each failure and change of health.'),
  ping: reference.optional().describe('A URL that is sent a GET after each backup that succeeds.'),
  drillPing: reference.optional().describe('A URL that is sent a GET after each drill that passes.'),
});

export type AlertsSpec = z.infer<typeof alertsSpec>;
