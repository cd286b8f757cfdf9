import { z } from 'zod';
import { deadline, duration, durationBetween } from './fields.js';

export const timeoutsSchema = z.strictObject({
  approval: duration.optional().describe('How long a plan waits for approval.'),
  reconnect: duration.optional().describe('How long a host may stay out of reach.'),
  transfer: deadline.optional().describe('How long copying a snapshot may take.'),
  step: deadline.optional().describe('How long one step on a host may take.'),
  start: deadline.optional().describe('How long etcd may take to start.'),
  drain: deadline.optional().describe('How long the pods of a Node may take to leave it.'),
  preview: deadline.optional().describe("How long a restore's plan may take to find what would change."),
  // A worker is heard twice a second, so with less every step would be taken for lost.
  heartbeat: durationBetween('1s', '5d')
    .optional()
    .describe('How long a worker may be silent before its work is retried.'),
});
