import { nodeAddressOf } from '../kubeadm/checks.js';
import { leaversOf, upgradedBy, type GroupPlan, type NodeOperation, type NodePlan } from '../kubeadm/node-plan.js';
import { citizenOf, groupOf, type NodeScene } from '../kubeadm/scene.js';
import type { Plan } from '../operation.js';
import { describePermit } from '../permit.js';
import { listOf } from '../units.js';

type Facts = Plan['facts'];

const NAMES: Record<NodeOperation, string> = {
  create: 'a new cluster',
  upgrade: 'a version upgrade',
  scale: 'a change of nodes',
  none: 'no change of nodes',
};

const about = (label: string, hosts: string[], what: string): Facts =>
  hosts.length > 0 ? [{ label, value: `${listOf(hosts)}: ${what}` }] : [];

export const maxUnavailableOf = ({ cluster }: NodeScene, group: string): number =>
  groupOf(cluster, group).maxUnavailable || 1;

function groupFacts(scene: NodeScene, { name, join, upgrade, waves, remove }: GroupPlan): Facts {
  const label = `Workers ${name}`;
  return [
    ...about(label, join, 'prepare, and join'),
    ...waves.flatMap((wave) => about(label, wave.join, `join, and then ${listOf(wave.remove)} is drained and freed`)),
    ...about(label, upgrade, `drain and upgrade, ${maxUnavailableOf(scene, name)} at a time`),
    ...about(label, remove, 'drain, reset and free'),
  ];
}

export function endpointOf(scene: NodeScene, founder: string): string {
  const address = nodeAddressOf(citizenOf(scene, founder));
  return scene.cluster.spec.controlPlane.endpoint ?? `${address.includes(':') ? `[${address}]` : address}:6443`;
}

/** In the order in which it is done. `between` is what comes after the control plane, and before the workers. */
export function nodeFacts(scene: NodeScene, plan: NodePlan, operation: NodeOperation, between: Facts): Facts {
  const { clear, bury, upgradeServers, joinServers, removeServers, groups } = plan;
  const founders = scene.exists ? [] : joinServers.slice(0, 1);
  const label = 'Control plane';
  return [
    { label: 'This is', value: `${NAMES[operation]}, on Kubernetes ${scene.cluster.spec.version}` },
    ...founders.map((founder) => ({ label: 'Endpoint', value: endpointOf(scene, founder) })),
    ...about('Clear first', clear, 'reset, with any data set aside'),
    ...about(label, bury, 'not serving, so removed first'),
    ...about(label, upgradeServers, 'upgrade and drain, one at a time'),
    ...about(label, founders, 'prepare, and run kubeadm init'),
    ...about(label, joinServers.slice(founders.length), 'prepare, and join one at a time'),
    ...about(label, removeServers, 'drain, remove, reset and free, with the data set aside'),
    ...between,
    ...groups.flatMap((group) => groupFacts(scene, group)),
  ];
}

export function nodeWarnings(scene: NodeScene, plan: NodePlan): string[] {
  const { cluster, citizens, exists } = scene;
  const permit = citizens.find(({ machine }) => machine?.permit)?.machine?.permit;
  const unreached = leaversOf(plan).filter((host) => !citizenOf(scene, host).machine);
  const packaged = upgradedBy(plan).filter((host) =>
    citizenOf(scene, host).machine?.programs.kubelet?.path.startsWith('/usr/bin/'),
  );
  const servers = citizens.filter(({ presence }) => presence === 'server').length - plan.bury.length;
  return [
    plan.upgradeServers.length > 0 &&
      servers < (scene.external ? 2 : 3) &&
      'The API is down while the control plane restarts. Pods keep running.',
    packaged.length > 0 &&
      `kubeadm and the kubelet are replaced in /usr/bin on ${listOf(packaged)}. If packages own them, hold those.`,
    unreached.length > 0 &&
      `${listOf(unreached)} cannot be reached, and keeps its files and keys. Once it is back, \`refloat apply\` clears it.`,
    !exists && !cluster.spec.network?.cni && 'With no network.cni, the Nodes stay NotReady until you apply one.',
    permit && `This takes over from ${describePermit(permit)}, and ends its running steps.`,
  ].filter((warning) => typeof warning === 'string');
}
