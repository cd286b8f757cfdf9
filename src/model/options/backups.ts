import { z } from 'zod';
import { text } from '../spec/fields.js';
import { changeOptions, commonOptions } from './common.js';

export const backupOptions = {
  snapshotSave: z.strictObject({
    ...commonOptions,
    name: text.optional(),
    /** Once it is saved, prune by `backup.keep`. */
    prune: z.boolean().optional(),
    /** An operation that holds the cluster makes it a skipped run, and not a refused one. */
    scheduled: z.boolean().optional(),
  }),
  snapshotPrune: z.strictObject({ ...commonOptions, yes: changeOptions.yes, dryRun: changeOptions.dryRun }),
};
