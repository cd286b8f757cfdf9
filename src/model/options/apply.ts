import { z } from 'zod';
import { text } from '../spec/fields.js';
import { changeOptions } from './common.js';

export const applyOptions = {
  apply: z.strictObject({
    ...changeOptions,
    /** The task queue whose workers run what is scheduled. */
    scheduleQueue: text.optional(),
  }),
};
