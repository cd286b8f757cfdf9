// What hosted control planes and plugins' Jobs say of their pods.
import { z } from 'zod';
import { line } from './fields.js';

const amount = z.union([
  z.int().min(0),
  z.string().regex(/^[0-9]+(\.[0-9]+)?(m|[kMGT]|[KMGT]i)?$/, 'must be an amount such as 250m or 512Mi'),
]);

export const dnsLabel = z
  .string()
  .max(63)
  .regex(/^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, 'must be lower-case letters, digits and "-"');

export const image = z.string().regex(/^\w[\w./:@-]*$/, 'must be the name of an image');

export const resources = z.strictObject({
  requests: z.record(line, amount).optional().describe('What is reserved for it, such as { cpu: 250m }.'),
  limits: z.record(line, amount).optional().describe('The most that it may use.'),
});

export const pullSecrets = z.array(line).optional().describe('Secrets of the namespace with which images are pulled.');
