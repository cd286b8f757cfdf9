import { CancellationScope } from '@temporalio/workflow';
import { nodeSteps } from '../../../distributions/kubeadm/build/steps.js';
import { citizenOf, dressOf } from '../../../model/kubeadm/scene.js';
import { isMember } from '../../../model/survey.js';
import { failuresOf } from '../../engine/failures.js';
import type { Crew } from './crew.js';

/** A Node that could not be drained goes back into service as it was. */
export async function drainOrUncordon(crew: Crew, host: string, group: string | undefined): Promise<void> {
  const { node } = citizenOf(crew.scene, host);
  // No kubelet would end the pods of a Node that is down.
  if (!node?.isReady) return;
  try {
    await crew.drain(host, node.name);
  } catch (error) {
    await CancellationScope.nonCancellable(() => failuresOf(uncordon(crew, host, group)));
    throw error;
  }
}

export function uncordon(crew: Crew, host: string, group: string | undefined): Promise<void> {
  const { node } = citizenOf(crew.scene, host);
  const nodes = node ? [{ name: node.name, dress: dressOf(crew.scene.cluster, group) }] : [];
  return crew.operation.quietly().dressNodes({ ...crew.api(host), nodes });
}

/** Takes away a host's seat, its files and its Node, whichever it has. One that does not answer is never needed. */
export function free(crew: Crew, host: string): Promise<void> {
  const { operation, held, scene } = crew;
  const { seat, machine, node, presence } = citizenOf(scene, host);
  return CancellationScope.nonCancellable(async () => {
    crew.servers = crew.servers.filter((server) => server.host !== host);
    if (seat)
      await operation.step(`${host}: leave etcd`).removeMember({ ...operation.contact(crew.members[0]!), id: seat.id });
    // What another cluster left there may be its last copy.
    if (machine)
      await held.planner(host).apply(nodeSteps.reset(crew.work(host), { keepsKeys: presence === 'leftover' && !node }));
    if (node) await operation.step(`delete the Node ${node.name}`).deleteNodes({ ...crew.api(), names: [node.name] });
    crew.states.set(host, machine ? 'free' : 'removed; not reached');
  });
}

export async function removeServer(crew: Crew, host: string): Promise<void> {
  const { operation } = crew;
  const own = crew.servers.find((server) => server.host === host);
  await crew.awaitControlPlane();
  if (own) await drainOrUncordon(crew, host, undefined);
  if (own && isMember(own)) {
    // A drain takes long enough for another member to die.
    await crew.awaitControlPlane();
    const to = crew.members.find((member) => member !== own)!.status!.memberId;
    await operation.quietly({ host }).handOverLeadership({ ...operation.contact(own), to });
  }
  await free(crew, host);
  await CancellationScope.nonCancellable(() => crew.note({}));
}

export async function removeWorker(crew: Crew, host: string, group: string): Promise<void> {
  await drainOrUncordon(crew, host, group);
  await free(crew, host);
}
