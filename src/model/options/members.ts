import { z } from 'zod';
import { text } from '../spec/fields.js';
import { changeOptions } from './common.js';

export const memberOptions = {
  memberReplace: z.strictObject({
    ...changeOptions,
    host: text,
    /** The Host that joins in its place. */
    with: text.optional(),
    ignorePreflightErrors: z.array(text).optional(),
  }),
  memberRemove: z.strictObject({ ...changeOptions, host: text }),
};
