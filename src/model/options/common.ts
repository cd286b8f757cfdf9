import { z } from 'zod';
import { text } from '../spec/fields.js';
import { timeoutsSchema } from '../spec/timeouts.js';

export const commonOptions = {
  /** Who asked, as `user@machine`. Shown to whoever finds the cluster busy. */
  startedBy: text.optional(),
  timeouts: timeoutsSchema.optional(),
};

export const changeOptions = {
  ...commonOptions,
  yes: z.boolean().optional(),
  dryRun: z.boolean().optional(),
  takeOver: z.boolean().optional(),
  without: z.array(text).optional(),
};

/** How many workers restart, join or leave at once. */
export const workerBatch = z.int().min(1).max(100).optional();
