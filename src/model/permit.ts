import { z } from 'zod';
import type { Finding } from './errors.js';
import type { Host } from './resources.js';

/** Safe as a file name and within a systemd unit's name. */
export const operationIdSchema = z.string().regex(/^[a-z0-9][a-z0-9-]*$/);

export const permitSchema = z.object({
  version: z.literal(1),
  operation: operationIdSchema,
  startedBy: z.string(),
  startedAt: z.string(),
  workflowId: z.string(),
  runId: z.string(),
});

export type Permit = z.infer<typeof permitSchema>;

/** One operation on one host. */
export interface Seat {
  operation: string;
  host: Host;
}

/** An upload is numbered like a step, so that a halt stops one that is late. */
export interface UploadSeat extends Seat {
  number: number;
  to: string;
}

/** `unknown` when the holder belongs to another Temporal service. */
export type HolderState = 'running' | 'ended' | 'unknown';

export function describePermit({ operation, startedBy, startedAt }: Permit): string {
  return `${operation}, started by ${startedBy} at ${startedAt}`;
}

export function busyFinding(host: string, permit: Permit, holder: HolderState): Finding {
  const { operation, startedBy } = permit;
  return {
    code: 'OPERATION_IN_PROGRESS',
    host,
    message: `The cluster is held by ${describePermit(permit)}.`,
    remedy:
      holder === 'running'
        ? `Wait for it, or run \`refloat ops watch|resume|cancel|abandon ${operation}\`.`
        : `It cannot be checked from here. Ask ${startedBy}; if it is dead, restore, undo or start with --take-over.`,
  };
}

/** Time alone never frees a permit: its holder must be known to have ended, or a person must say so. */
export function mayTakeOver(holder: HolderState, takeOver: boolean): boolean {
  return holder === 'ended' || (holder === 'unknown' && takeOver);
}
