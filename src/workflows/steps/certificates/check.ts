import type { Certificates } from '../../../distributions/certificates.js';
import { DEFAULT_NOTICE, type HostCertificates, type Inventory } from '../../../model/certificates/inventory.js';
import { checkRenewal, orderRenewal, type Renewal } from '../../../model/certificates/renewal.js';
import { checkNobodyForgotten, checkOneCluster } from '../../../model/checks/membership.js';
import { hostsBesides } from '../../../model/documents/selection.js';
import { refuseIfAny, type Finding } from '../../../model/errors.js';
import type { Plan } from '../../../model/operation.js';
import { DEFAULT_WORKER_BATCH } from '../../../model/plans/kubernetes.js';
import { renewalPlan } from '../../../model/plans/renewal.js';
import type { Situation } from '../../../model/situation.js';
import { toMilliseconds } from '../../../model/units.js';
import type { Operation } from '../../engine/operation.js';
import { BRIEF_PATIENCE_MS } from '../../engine/steps.js';
import { observe } from '../observe.js';

export interface CheckedRenewal {
  situation: Situation;
  certificates: Certificates;
  renewal: Renewal;
  seen: HostCertificates[];
  withinMs: number;
  workers: { chosen: string[]; unseen: Finding[]; batch: number };
  plan: Plan;
}

export function readServers(
  operation: Operation,
  { target, without }: Situation,
  title: string,
  reconnectMs: number,
): Promise<Inventory> {
  const hosts = hostsBesides(target.hosts, without);
  return operation.step(title, { reconnectMs }).readCertificates({ hosts, role: 'server', layout: target.layout });
}

/** Where kubelets are not given certificates one by one, every worker fetches new ones as it restarts. */
async function chooseWorkers(
  operation: Operation,
  { target, without }: Situation,
  { kubelet }: Certificates,
  withinMs: number,
): Promise<{ due: string[]; unseen: Finding[] }> {
  const hosts = hostsBesides(target.workers, without);
  if (!kubelet || hosts.length === 0) return { due: hosts.map(({ metadata }) => metadata.name), unseen: [] };
  const request = { hosts, role: 'worker', layout: target.layout, withinMs } as const;
  return operation.step("read the workers' certificates").findDueKubelets(request);
}

export async function checkAndPlanRenewal(
  operation: Operation<'certsRenew'>,
  certificates: Certificates,
): Promise<CheckedRenewal> {
  const { within = DEFAULT_NOTICE, workerBatch: batch = DEFAULT_WORKER_BATCH } = operation.options;
  const withinMs = toMilliseconds(within);

  const situation = await observe(operation);
  refuseIfAny([...checkOneCluster(situation), ...checkNobodyForgotten(situation, [])]);
  const { seen, unseen: failures } = await readServers(
    operation,
    situation,
    'read the certificates',
    BRIEF_PATIENCE_MS,
  );
  const renewal = orderRenewal(situation);
  refuseIfAny([...failures, ...checkRenewal(situation, renewal, seen, certificates)]);

  const { due: chosen, unseen } = await chooseWorkers(operation, situation, certificates, withinMs);
  const plan = renewalPlan(situation, renewal, {
    seen,
    withinMs,
    issuesAtStart: certificates.issuesAtStart,
    workers: { chosen, unseen: unseen.flatMap(({ host }) => host ?? []) },
  });
  return { situation, certificates, renewal, seen, withinMs, workers: { chosen, unseen, batch }, plan };
}
