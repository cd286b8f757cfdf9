import { previewChanges, type PreviewRequest } from '../contents/preview.js';
import type { Plan } from '../../model/operation.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import type { PartRequest } from './request.js';
import { restorePart, type PartOutcome } from './restore-part.js';

export interface PartialActivities {
  previewChanges: Activity<PreviewRequest, Pick<Plan, 'facts' | 'warnings'>>;
  planPart: Activity<PartRequest, PartOutcome>;
  restorePart: Activity<PartRequest, PartOutcome>;
}

export function partialActivities(pool: SshPool): PartialActivities {
  return {
    previewChanges: durable((request, { signal }) => previewChanges(pool, request, signal)),
    planPart: durable((request, { signal }) => restorePart(pool, request, { writes: false, signal })),
    restorePart: durable((request, { signal }) => restorePart(pool, request, { writes: true, signal })),
  };
}
