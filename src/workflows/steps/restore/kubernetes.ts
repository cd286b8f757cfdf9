// What a restore does for Kubernetes once etcd serves: its workers, and the Nodes that came back with the data.
import type { ApiContact } from '../../../model/contact.js';
import { hostsBesides } from '../../../model/documents/selection.js';
import type { WorkerOutcome } from '../../../model/kubernetes.js';
import { namesInFile } from '../../../model/nodes.js';
import type { Report } from '../../../model/operation.js';
import { DEFAULT_WORKER_BATCH } from '../../../model/plans/kubernetes.js';
import { serversOf } from '../../../model/survey.js';
import type { TokenChoice } from '../../../model/token.js';
import { listOf } from '../../../model/units.js';
import { asRefloatError } from '../../engine/failures.js';
import type { HeldCluster } from '../../held-cluster.js';
import { apiContact } from '../kubernetes.js';
import { inWorkerBatches } from '../worker-batches.js';
import type { CheckedRestore, RestoreOperation } from './check.js';

function restartWorkers(
  operation: RestoreOperation,
  cluster: HeldCluster,
  token?: TokenChoice,
): Promise<WorkerOutcome[]> {
  const { target, options } = operation;
  const { workerBatch = DEFAULT_WORKER_BATCH, killWorkerPods: killPods = false } = options;
  const all = hostsBesides(target.workers, cluster.situation.without);
  const server = operation.seat(cluster.servers[0]!.host).host;
  return inWorkerBatches(operation, all, workerBatch, (step, workers) =>
    step.restartWorkers({ permit: operation.permit(), layout: target.layout, workers, server, killPods, token }),
  );
}

async function seeToStaleNodes(
  operation: RestoreOperation,
  contact: ApiContact,
  known: string[],
): Promise<{ staleNodes: string[]; removedNodes: string[] }> {
  let staleNodes: string[] = [];
  try {
    staleNodes = await operation.step('look for Nodes that no longer exist').findStaleNodes({ ...contact, known });
    if (staleNodes.length > 0 && operation.options.removeStaleNodes) {
      await operation.step(`remove the Nodes ${listOf(staleNodes)}`).deleteNodes({ ...contact, names: staleNodes });
      return { staleNodes, removedNodes: staleNodes };
    }
  } catch (error) {
    operation.next.push(
      `Seeing to old Nodes failed: ${asRefloatError(error).findings[0]?.message} Check \`kubectl get nodes\`.`,
    );
  }
  if (staleNodes.length > 0) {
    operation.next.push(
      `The snapshot brought back Nodes that are on no Host and stay silent. If they are gone, run \`kubectl delete node ${staleNodes.join(' ')}\`.`,
    );
  }
  return { staleNodes, removedNodes: [] };
}

function noteKeptToken({ operation, servers: [server], keepsToken }: HeldCluster): void {
  if (!keepsToken || server === undefined) return;
  operation.next.push(
    `The server token is the snapshot's, and not the one in the hosts' own settings. ${operation.distribution.token?.keptIn(server)} gives it ` +
      'to each host that needs it. Delete that file once their settings have the token, and before you rotate it.',
  );
}

function adviseRestart({ operation }: HeldCluster, hosts: string[], token: TokenChoice | undefined): void {
  const first = token?.isChange ? "give it the snapshot's token, and " : '';
  if (hosts.length > 0)
    operation.next.push(
      `Not restarted: ${listOf(hosts)}. On each, once you can, ${first}restart the kubelet or agent.`,
    );
}

/** For a restore that stops after its point of no return. */
export function noteWhatIsLeft(cluster: HeldCluster, token: TokenChoice | undefined): void {
  noteKeptToken(cluster);
  adviseRestart(
    cluster,
    cluster.operation.target.workers.map(({ metadata }) => metadata.name),
    token,
  );
}

/** What is left to do once the control plane is verified. None of it can fail the restore. */
export async function settleKubernetes(
  operation: RestoreOperation,
  cluster: HeldCluster,
  token: TokenChoice | undefined,
  moveWorkers?: CheckedRestore['moveWorkers'],
): Promise<Required<Pick<Report, 'hosts' | 'result'>>> {
  const [contact] = serversOf(cluster.situation).flatMap((server) => apiContact(operation, server) ?? []);
  if (operation.distribution.workers === undefined) return { hosts: [], result: {} };
  cluster.passPointOfNoReturn(
    'The control plane is restored and verified. Not every worker has been restarted: do that by hand.',
  );

  const workers = await (moveWorkers && contact ? moveWorkers(contact) : restartWorkers(operation, cluster, token));
  const failed = workers.filter(({ state }) => state === 'failed').map(({ host }) => host);
  cluster.keepsToken ||= workers.some(({ keepsToken }) => keepsToken);
  noteKeptToken(cluster);
  if (!moveWorkers) adviseRestart(cluster, failed, token);
  const known = namesInFile(
    cluster.situation,
    workers.flatMap(({ nodeName }) => nodeName ?? []),
  );
  return {
    hosts: workers.map(({ host, state, problem }) => ({ host, state: problem ? `not restarted: ${problem}` : state })),
    result: { workers, ...(contact && (await seeToStaleNodes(operation, contact, known))) },
  };
}
