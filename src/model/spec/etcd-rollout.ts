import { z } from 'zod';

export const DELETE_ANNOTATION = 'refloat.dev/delete';
export const DEFAULT_MIN_READY_SECONDS = 10;

export const rolloutFields = {
  replicas: z
    .int()
    .min(1, 'must be at least 1. To take the cluster down, run `refloat delete`')
    .max(9)
    .refine((count) => count < 1 || count % 2 === 1, 'must be odd, since one member more survives no more failures')
    .optional()
    .describe('How many members to keep. The other selected Hosts are spares.'),
  minReadySeconds: z
    .int()
    .min(0)
    .max(3600)
    .optional()
    .describe('How long a new or restarted member must stay healthy before a rollout goes on.'),
};
