import { isRenewed } from '../../../model/certificates/renewal.js';
import type { WorkerOutcome } from '../../../model/kubernetes.js';
import type { Report } from '../../../model/operation.js';
import { listOf } from '../../../model/units.js';
import type { HeldCluster } from '../../held-cluster.js';
import { inWorkerBatches } from '../worker-batches.js';
import type { CheckedRenewal } from './check.js';

/** A worker that fails, or cannot be reached, is reported and holds nothing up. */
export async function renewWorkers(
  { operation, servers }: HeldCluster,
  { certificates: { kubelet }, seen, withinMs, workers: { chosen, unseen, batch } }: CheckedRenewal,
): Promise<{ outcomes: WorkerOutcome[]; hosts: Report['hosts'] }> {
  const { layout, workers: all } = operation.target;
  const signer = servers.find(isRenewed) ?? servers[0]!;
  const common = { permit: operation.permit(), layout, server: operation.seat(signer.host).host, killPods: false };
  const issuer = kubelet && {
    caFile: signer.kubernetes?.settings.caFile ?? '',
    instruction: kubelet.issue(signer, seen.find(({ host }) => host === signer.host)?.program ?? ''),
  };

  const due = all.filter(({ metadata }) => chosen.includes(metadata.name));
  const outcomes: WorkerOutcome[] = [
    ...(await inWorkerBatches(operation, due, batch, (step, workers) =>
      issuer
        ? step.renewKubelets({ ...common, workers, withinMs, issuer })
        : step.restartWorkers({ ...common, workers }),
    )),
    ...unseen.map(({ host = '', message }) => ({ host, state: 'failed' as const, problem: message })),
  ];

  const failed = outcomes.filter(({ state }) => state === 'failed').map(({ host }) => host);
  if (failed.length > 0) {
    const remedy = issuer ? 'Once that is mended, run `refloat certs check`.' : 'Restart the agent there once you can.';
    operation.next.push(`${listOf(failed)} could not be renewed. ${remedy}`);
  }
  const stateOf = ({ state, problem }: WorkerOutcome): string => {
    if (state === 'failed') return `not renewed: ${problem}`;
    return issuer || state === 'restarted' ? `renewed; ${state}` : `${state}; it renews when it starts`;
  };
  return { outcomes, hosts: outcomes.map((outcome) => ({ host: outcome.host, state: stateOf(outcome) })) };
}
