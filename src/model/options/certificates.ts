import { z } from 'zod';
import { duration } from '../spec/fields.js';
import { changeOptions, workerBatch } from './common.js';

export const certificateOptions = {
  certsRenew: z.strictObject({
    ...changeOptions,
    /** A kubelet's own certificates are renewed only if they end this soon. */
    within: duration.optional(),
    workerBatch,
  }),
};
