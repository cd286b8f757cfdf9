import type { Report } from '../model/operation.js';
import { PLANNED } from './engine/operation.js';
import { runOperation } from './engine/run-operation.js';
import { checkAndPlanRenewal } from './steps/certificates/check.js';
import { reissueCertificates } from './steps/certificates/reissue.js';
import { renewAll } from './steps/certificates/renew.js';
import { holding } from './steps/holding.js';

/** Renews a cluster's certificates with the CAs that it has, before they expire or after. */
export function certsRenew(input: unknown): Promise<Report> {
  return runOperation('certsRenew', input, async (operation) => {
    const { certificates } = operation.distribution;
    // With no program of the distribution's to renew them, Refloat signs them itself.
    if (certificates === undefined) return reissueCertificates(operation);
    const checked = await checkAndPlanRenewal(operation, certificates);
    if (!(await operation.agree(checked.plan))) return PLANNED;
    return holding(operation, checked.situation, (cluster) => renewAll(cluster, checked));
  });
}
