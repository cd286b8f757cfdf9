import { z } from 'zod';
import { CHECKS } from '../spec/hardware.js';
import { commonOptions } from './common.js';

export const hardwareCheckOptions = {
  hardwareCheck: z.strictObject({
    ...commonOptions,
    /** Besides those in `spec.hardware.skip`. */
    skip: z.array(z.enum(CHECKS)).optional(),
  }),
};
