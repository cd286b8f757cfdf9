import { CancellationScope } from '@temporalio/workflow';
import { upgradeConfig } from '../../../distributions/kubeadm/build/configs.js';
import { nodeSteps } from '../../../distributions/kubeadm/build/steps.js';
import { citizenOf } from '../../../model/kubeadm/scene.js';
import { allOf } from '../../engine/failures.js';
import type { Crew } from './crew.js';
import { importImages, supply } from './enter.js';
import { drainOrUncordon, uncordon } from './leave.js';

/** Everything that an upgrade needs, while the node still runs as it did. */
export async function stageUpgrade(crew: Crew, host: string, group: string | undefined): Promise<void> {
  await supply(crew, host, group, false);
  await importImages(crew, host);
}

async function restartKubelet(crew: Crew, host: string, group: string | undefined): Promise<void> {
  const { node } = citizenOf(crew.scene, host);
  await crew.held.planner(host).apply(nodeSteps.upgradeKubelet(crew.work(host)));
  if (node) await crew.awaitNode(host, { name: node.name, mustBeReady: node.isReady });
  await uncordon(crew, host, group);
  crew.states.set(host, `upgraded to ${crew.scene.cluster.spec.version}`);
}

/** The host that has begun `upgrade apply` is the only one that may run it again, unless it has left the cluster. */
function upgraderAmong({ scene }: Crew, hosts: string[]): string | undefined {
  const begun = scene.record?.kubeadm?.upgrader;
  if (begun === undefined && scene.api?.version === scene.cluster.spec.version) return undefined;
  return hosts.find((host) => host === begun) ?? hosts[0];
}

async function upgradeServer(crew: Crew, host: string, isUpgrader: boolean): Promise<void> {
  const { operation, held, scene } = crew;
  const [work, config, { failure }] = [crew.work(host), upgradeConfig(scene.cluster), operation];
  const unverified = `${host} is partly upgraded, and not seen to serve. Mend the cause, and apply again.`;
  await operation.pauseIfAsked();
  operation.phase(`upgrade ${host}`);
  await crew.awaitControlPlane();
  if (isUpgrader) await crew.note({ upgrader: host });

  // kubeadm puts back a component that fails, which it could not if it were killed.
  await CancellationScope.nonCancellable(async () => {
    held.passPointOfNoReturn(unverified);
    await held
      .planner(host)
      .apply(isUpgrader ? nodeSteps.upgradeCluster(work, config) : nodeSteps.upgradeNode(work, config));
    await crew.awaitControlPlane();
    if (isUpgrader) await crew.note({ upgrader: undefined });
    operation.failure = failure;
    crew.states.set(host, 'control plane upgraded; kubelet not yet');
  });
  await drainOrUncordon(crew, host, undefined);
  await CancellationScope.nonCancellable(async () => {
    held.passPointOfNoReturn(unverified);
    await restartKubelet(crew, host, undefined);
    await crew.awaitControlPlane();
    operation.failure = failure;
  });
}

export async function upgradeServers(crew: Crew, hosts: string[]): Promise<void> {
  const upgrader = upgraderAmong(crew, hosts);
  await allOf(hosts.map((host) => stageUpgrade(crew, host, undefined)));
  for (const host of hosts.toSorted((a, b) => Number(b === upgrader) - Number(a === upgrader)))
    await upgradeServer(crew, host, host === upgrader);
}

/** `onDrained` is called once the worker is out of service, which a failure from then on leaves it. */
export async function upgradeWorker(crew: Crew, host: string, group: string, onDrained: () => void): Promise<void> {
  await stageUpgrade(crew, host, group);
  await drainOrUncordon(crew, host, group);
  onDrained();
  await CancellationScope.nonCancellable(async () => {
    await crew.held.planner(host).apply(nodeSteps.upgradeNode(crew.work(host), upgradeConfig(crew.scene.cluster)));
    await restartKubelet(crew, host, group);
  });
}
