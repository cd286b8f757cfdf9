import { z } from 'zod';
import { text } from '../spec/fields.js';
import { changeOptions } from './common.js';

export const applyOptions = {
  apply: z.strictObject({
    ...changeOptions,
    /** The task queue whose workers run what is scheduled. */
    scheduleQueue: text.optional(),
    /** Create the cluster anew and empty, though it has existed. */
    recreate: z.boolean().optional(),
    /** Only replace the dead member on this Host with a spare. */
    heal: text.optional(),
  }),
};
