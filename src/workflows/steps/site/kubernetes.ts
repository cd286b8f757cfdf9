import type { Backup } from '../../../activities/site/activities.js';
import type { ApiContact } from '../../../model/contact.js';
import { hostsBesides } from '../../../model/documents/selection.js';
import type { WorkerOutcome } from '../../../model/kubernetes.js';
import { DEFAULT_WORKER_BATCH } from '../../../model/plans/kubernetes.js';
import { describeRenames } from '../../../model/site/renames.js';
import type { Relocation } from '../../../model/site/site.js';
import { listOf } from '../../../model/units.js';
import { asRefloatError } from '../../engine/failures.js';
import type { Operation } from '../../engine/operation.js';
import type { HeldCluster } from '../../held-cluster.js';
import { inWorkerBatches } from '../worker-batches.js';

async function rewriteObjects(operation: Operation, server: ApiContact, { renames }: Relocation): Promise<void> {
  try {
    const request = { ...server, layout: operation.target.layout, renames };
    const others = await operation.step("give the cluster's ConfigMaps the new addresses").rewriteObjects(request);
    if (others.length > 0)
      operation.next.push(`These ConfigMaps in kube-system still name an old address: ${listOf(others)}.`);
  } catch (error) {
    const problem = asRefloatError(error).findings[0]?.message;
    operation.next.push(
      `The ConfigMaps of kube-system and kube-public were not all rewritten: ${problem} Change ${describeRenames(renames)} in them, and restart kube-proxy.`,
    );
  }
}

/** What a moved Kubernetes cluster needs once its control plane serves. */
export function moveKubernetes(
  { operation, situation }: HeldCluster,
  backup: Backup,
  relocation: Relocation,
): (server: ApiContact) => Promise<WorkerOutcome[]> {
  const { target, options } = operation as Operation<'restore'>;
  const { newcomers, renames, formerWorkers } = relocation;
  return async (contact) => {
    await rewriteObjects(operation, contact, relocation);
    const replaces = newcomers.find(({ host }) => host === contact.host.metadata.name)!.saved.host;
    const request = {
      ...backup,
      renames,
      formerWorkers,
      permit: operation.permit(),
      layout: target.layout,
      server: { ...contact, replaces },
    };
    const all = hostsBesides(target.workers, situation.without);
    const outcomes = await inWorkerBatches(
      operation,
      all,
      options.workerBatch ?? DEFAULT_WORKER_BATCH,
      (step, workers) => step.moveWorkers({ ...request, workers }),
    );
    const failed = outcomes.filter(({ state }) => state === 'failed').map(({ host }) => host);
    if (failed.length > 0)
      operation.next.push(`Not joined: ${listOf(failed)}. Delete the Node of each, and join a host as you usually do.`);
    return outcomes;
  };
}
