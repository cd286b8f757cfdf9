import { z } from 'zod';
import { readCron, timeZoneFault, type Fault } from '../backups/cron.js';

export const DEFAULT_TIME_ZONE = 'UTC';

function textWithout(faultOf: (text: string) => Fault | undefined): z.ZodString {
  return z.string().superRefine((text, context) => {
    const fault = faultOf(text);
    if (fault) context.addIssue({ code: 'custom', message: fault.cause, params: { remedy: fault.remedy } });
  });
}

export const cronLine = textWithout((line) => {
  const read = readCron(line);
  return 'cause' in read ? read : undefined;
});

const count = z.int().min(0).optional();

const keep = z
  .strictObject({
    last: count.describe('Keeps this many of the newest snapshots.'),
    hourly: count.describe('Keeps the newest snapshot of each of the last so many hours that have one.'),
    daily: count.describe('The same for days.'),
    weekly: count.describe('The same for weeks, which begin on Monday.'),
    monthly: count.describe('The same for months.'),
  })
  .refine((rules) => Object.values(rules).some((number) => number > 0), {
    message: 'keeps nothing',
    params: { remedy: 'Give a count above 0, as in { last: 24 }, or remove it to keep every snapshot.' },
  });

export type Keep = z.infer<typeof keep>;

/** When snapshots are taken, and for how long they stay. */
export const upkeepFields = {
  schedule: cronLine.optional().describe('When to take a snapshot: a cron line, @daily or @every 6h. `apply` sets it.'),
  timeZone: textWithout(timeZoneFault)
    .optional()
    .describe("The zone of the schedules, and of retention's days, such as Europe/Berlin. The default is UTC."),
  keep: keep.optional().describe('Which snapshots a prune keeps. Without it, none is ever pruned.'),
};
