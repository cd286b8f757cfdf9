import { z } from 'zod';
import { duration } from './fields.js';

export const timeoutsSchema = z.strictObject({
  approval: duration.optional().describe('How long a plan waits for approval.'),
  reconnect: duration.optional().describe('How long a host may stay out of reach.'),
  transfer: duration.optional().describe('How long copying a snapshot may take.'),
  step: duration.optional().describe('How long one step on a host may take.'),
  start: duration.optional().describe('How long etcd may take to start.'),
  drain: duration.optional().describe('How long the pods of a Node may take to leave it.'),
  preview: duration.optional().describe("How long a restore's plan may take to find what would change."),
  heartbeat: duration.optional().describe('How long a worker may be silent before its work is retried.'),
});
