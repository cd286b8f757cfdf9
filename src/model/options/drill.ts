import { z } from 'zod';
import { text } from '../spec/fields.js';
import { commonOptions } from './common.js';

export const drillOptions = {
  snapshotDrill: z.strictObject({
    ...commonOptions,
    /** A name in the store, or `latest`, which is the default. */
    snapshot: text.optional(),
    /** An operation that holds the hosts which it needs makes it a skipped run, and not a refused one. */
    scheduled: z.boolean().optional(),
  }),
};
