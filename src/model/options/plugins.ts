import { z } from 'zod';
import { text } from '../spec/fields.js';
import { commonOptions } from './common.js';

export const pluginOptions = {
  pluginApply: z.strictObject({
    ...commonOptions,
    /** The clusters to install it in, in this order. Each `revision` comes back in the result. */
    install: z.array(z.strictObject({ name: text, revision: text })).optional(),
    /** The clusters to take it out of, which comes first. */
    uninstall: z.array(text).optional(),
  }),
};
