import { z } from 'zod';
import { changeOptions, commonOptions } from './common.js';

export const maintenanceOptions = {
  defrag: z.strictObject({
    ...changeOptions,
    /** Drop the history of the keys first, as is always done under a NOSPACE alarm. */
    compact: z.boolean().optional(),
  }),
};

/** `healthCheck` changes nothing itself and may never end, so it is no operation. */
export const healthCheckOptions = z.strictObject({
  ...commonOptions,
  /** Go on checking, alerting and healing, where otherwise it would report on one check. */
  watch: z.boolean().optional(),
});
