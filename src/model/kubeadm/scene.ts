import { selectHosts } from '../documents/selection.js';
import type { ClusterRecord } from '../record.js';
import type { Cluster, EtcdCluster, HostSelector } from '../resources.js';
import { DELETE_ANNOTATION } from '../spec/etcd-rollout.js';
import { isMember, type LiveCluster, type Member, type Server } from '../survey.js';
import type { Citizen } from './census.js';
import type { Dress } from './dressing.js';
import type { ApiView } from './machine.js';
import type { Body, NodeWish } from './node-plan.js';

/** The Hosts that a Kubernetes cluster selects, and what its API and its etcd say. */
export interface NodeScene {
  cluster: Cluster;
  citizens: Citizen[];
  /** Some host has its control plane. */
  exists: boolean;
  /** With the server that answered. Absent when none did. */
  api?: ApiView & { host: string };
  /** Of its own etcd, or of the external one. */
  members: Member[];
  live?: LiveCluster;
  external?: EtcdCluster;
  record?: ClusterRecord;
}

export const citizenOf = ({ citizens }: NodeScene, host: string): Citizen =>
  citizens.find(({ name }) => name === host)!;

const matches = ({ host }: Pick<Citizen, 'host'>, selector: HostSelector): boolean =>
  selectHosts([selector], [host]).length > 0;

export const mayServe = (citizen: Pick<Citizen, 'host'>, { spec }: Cluster): boolean =>
  matches(citizen, spec.controlPlane.hostSelector);

export function isServing({ presence, server }: Citizen, { external }: Pick<NodeScene, 'external'>): boolean {
  if (presence !== 'server' || !server?.kubernetes?.facts.unitRunning) return false;
  return external !== undefined || (isMember(server) && (server.status?.hasQuorum ?? false));
}

export const servingIn = (scene: NodeScene): Server[] =>
  scene.citizens.filter((citizen) => isServing(citizen, scene)).map(({ server }) => server!);

/** Until `kubeadm upgrade apply` has ended, every server counts as out of date, whatever it runs. */
function isOutOfDate({ presence, server, node }: Citizen, { cluster, api, record }: NodeScene): boolean {
  const { version } = cluster.spec;
  const isUnderWay = (api?.version ?? version) !== version || record?.kubeadm?.upgrader !== undefined;
  const running = [node?.version, server?.kubernetes?.settings.version];
  return running.some((one) => one && one !== version) || (presence === 'server' && isUnderWay);
}

/** `unusable` are the hosts that could not be given a node. */
export function bodiesOf(scene: NodeScene, unusable: string[]): Body[] {
  const { cluster } = scene;
  return scene.citizens.map((citizen) => {
    const { name, host, presence, machine, node } = citizen;
    return {
      host: name,
      domain: host.spec.failureDomain ?? '',
      presence,
      isAnnotated: host.metadata.annotations?.[DELETE_ANNOTATION] !== undefined,
      mayServe: mayServe(citizen, cluster),
      groups: (cluster.spec.workers ?? [])
        .filter(({ hostSelector }) => matches(citizen, hostSelector))
        .map((group) => group.name),
      group: node?.managed?.group,
      isUsable: machine !== undefined && !unusable.includes(name),
      isHealthy: presence === 'server' ? isServing(citizen, scene) : machine !== undefined && (node?.isReady ?? false),
      isOutOfDate: isOutOfDate(citizen, scene),
    };
  });
}

export function wishOf({ cluster: { spec }, external }: NodeScene, workersOnly: boolean): NodeWish {
  const groups = (spec.workers ?? []).map(({ name, replicas, maxSurge = 0 }) => ({ name, replicas, maxSurge }));
  return { replicas: spec.controlPlane.replicas, groups, isStacked: external === undefined, workersOnly };
}

type Group = NonNullable<Cluster['spec']['workers']>[number];

/** The control plane is the group with no name. */
export function groupOf({ spec }: Cluster, name: string | undefined): Partial<Group> {
  return name === undefined ? spec.controlPlane : spec.workers!.find((group) => group.name === name)!;
}

export function dressOf(cluster: Cluster, group: string | undefined): Dress {
  const { labels, taints } = groupOf(cluster, group);
  return { group, labels, taints };
}

export const etcdEndpointsOf = ({ serving }: LiveCluster): string[] =>
  serving.flatMap(({ settings }) => settings.clientUrls).sort();

export function pointsAt({ kubernetes }: Server, endpoints: string[]): boolean {
  return kubernetes?.settings.variables.ETCD_SERVERS?.split(',').sort().join() === endpoints.toSorted().join();
}
