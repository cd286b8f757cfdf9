import { z } from 'zod';
import { DURATION_PATTERN, toMilliseconds } from '../units.js';

export const text = z.string().regex(/\S/, 'must not be blank');
export const line = z
  .string()
  .regex(/^[^\p{Cc}]*$/u, 'must be one line, with no control character')
  .regex(/\S/, 'must not be blank');
export const account = z.string().regex(/^[^-\p{Cc}][^\p{Cc}]*$/u, 'must be a user name, and cannot begin with "-"');
export const hostPath = z.string().regex(/^\/[^\p{Cc}]*$/u, 'must be an absolute path on the host');
export const hostFolder = hostPath.regex(/[^/.]/, 'must not be the root folder');
export const port = z.int().min(1).max(65535);
export const labels = z.record(line, z.string());
export const url = z
  .string()
  .regex(/^https?:\/\/[^\s,/@]+:[0-9]{1,5}\/?$/, 'must be one URL with a port, such as https://10.0.0.1:2380');
export const duration = z.string().regex(DURATION_PATTERN, 'must be a duration such as 90s, 5m or 2h');

/** A malformed duration has its own message. */
export const durationBetween = (least: string, most: string): typeof duration =>
  duration.refine((value) => {
    if (!DURATION_PATTERN.test(value)) return true;
    return toMilliseconds(value) >= toMilliseconds(least) && toMilliseconds(value) <= toMilliseconds(most);
  }, `must be between ${least} and ${most}`);

/** Node ends a timer of over 24 days at once, and a step may be given the sum of four deadlines. */
export const deadline = durationBetween('0s', '5d');

export const addressSchema = z
  .string()
  .regex(
    /^([\p{L}\p{N}_][\p{L}\p{N}_.+-]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*(%[\w.-]+)?)$/u,
    'must be a host name or an IP address alone, with no user, port, space or leading "-"',
  );

export const reference = z
  .strictObject({
    file: line.optional().describe('A file on the worker, relative to this one.'),
    env: z
      .string()
      .regex(/^[A-Za-z_][A-Za-z0-9_]*$/, 'must be the name of a variable, with no "$"')
      .optional()
      .describe("A variable in the worker's environment."),
    secretRef: z
      .strictObject({
        name: line.describe("The Secret's name."),
        key: line.describe('The key within it.'),
        namespace: line.optional().describe("The resource's own, which Refloat fills in."),
      })
      .optional()
      .describe("A Kubernetes Secret in the resource's namespace."),
  })
  .refine((ref) => Object.keys(ref).length === 1, 'must have exactly one of file, env and secretRef');
