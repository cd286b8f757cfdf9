import { z } from 'zod';
import { changeOptions } from './common.js';

export const deleteOptions = {
  deleteCluster: z.strictObject({
    ...changeOptions,
    /** False goes without the final snapshot, as a cluster with no quorum must. */
    snapshot: z.boolean().optional(),
  }),
};
