// How clusters and Hosts in one namespace belong together.
import { isSelected, selectorsOf } from '../documents/selection.js';
import { quoted } from '../documents/suggest.js';
import type { Finding } from '../errors.js';
import { isPlugin } from '../plugins/plugins.js';
import {
  claimOn,
  clustersNamed,
  hasPauseMark,
  isBeingDeleted,
  isCluster,
  keyOf,
  refOf,
  type ClusterObject,
  type NamespaceView,
  type Objects,
  type Reconciled,
} from './objects.js';
import type { ClusterResourceStatus } from './status.js';

type HostObject = Objects['Host'];

export function externalEtcdOf(cluster: ClusterObject, view: NamespaceView): Objects['EtcdCluster'] | undefined {
  const ref = cluster.kind === 'EtcdCluster' ? undefined : cluster.spec.etcdRef;
  return ref && view.get('EtcdCluster', ref.name);
}

export function usersOfEtcd({ kind, metadata }: ClusterObject, view: NamespaceView): Objects['Cluster'][] {
  return kind === 'EtcdCluster' ? view.list('Cluster').filter(({ spec }) => spec.etcdRef?.name === metadata.name) : [];
}

/** Each has a prefix of its own, so they take no turns with each other, or with the etcd. */
export function tenantsOf({ kind, metadata }: ClusterObject, view: NamespaceView): Objects['HostedCluster'][] {
  return kind === 'EtcdCluster'
    ? view.list('HostedCluster').filter(({ spec }) => spec.etcdRef?.name === metadata.name)
    : [];
}

/** The cluster, with the etcd that it refers to, or the Clusters that refer to it. */
export function familyOf(cluster: ClusterObject, view: NamespaceView): ClusterObject[] {
  return [externalEtcdOf(cluster, view) ?? [], cluster, usersOfEtcd(cluster, view)].flat();
}

/** The same for all whose operations concern one etcd, and so must take turns. */
export function familyKeyOf(resource: Reconciled, view: NamespaceView): string {
  const { namespace, name } = resource.metadata;
  if (isPlugin(resource)) return keyOf(refOf(resource));
  if (isCluster(resource))
    return `${namespace}/${(resource.kind === 'Cluster' && resource.spec.etcdRef?.name) || name}`;
  const { clusterRef } = resource.spec;
  const cluster = view.get(clusterRef.kind, clusterRef.name);
  return cluster ? familyKeyOf(cluster, view) : `${namespace}/${clusterRef.name}`;
}

/** The cluster itself, or a Cluster that keeps its data in it. */
export function pausedBy(cluster: ClusterObject, view: NamespaceView): ClusterObject | undefined {
  return [cluster, ...usersOfEtcd(cluster, view)].find(hasPauseMark);
}

export function namesakeOf({ kind, metadata }: ClusterObject, view: NamespaceView): ClusterObject | undefined {
  const others = clustersNamed(metadata.name, view).filter((other) => other.kind !== kind);
  return others.sort((a, b) => Date.parse(a.metadata.creationTimestamp) - Date.parse(b.metadata.creationTimestamp))[0];
}

/** Claims and stores go by name, so of two with one name only the earlier goes on. */
export function yieldsToNamesake(cluster: ClusterObject, view: NamespaceView): boolean {
  const created = namesakeOf(cluster, view)?.metadata.creationTimestamp;
  return created !== undefined && created <= cluster.metadata.creationTimestamp;
}

/** No apply of this resource has changed a host. What runs on the Hosts that it selects may be anyone's. */
export function isUntouched({ appliedAt, touched, operation }: ClusterResourceStatus = {}): boolean {
  return (
    appliedAt === undefined &&
    !touched &&
    (operation === undefined || (operation.kind === 'apply' && operation.outcome === 'refused'))
  );
}

export function selects(cluster: ClusterObject, host: HostObject): boolean {
  return isSelected(host, selectorsOf(cluster));
}

/** A claim lapses with the cluster that made it. */
export function claimantOf(host: HostObject, view: NamespaceView): string | undefined {
  const name = claimOn(host);
  return name !== undefined && clustersNamed(name, view).length > 0 ? name : undefined;
}

export function claimedBy({ metadata }: ClusterObject, view: NamespaceView): HostObject[] {
  return view.list('Host').filter((host) => claimOn(host) === metadata.name);
}

/** A Host that is being deleted stays with the cluster that has it. A cluster that is being deleted takes no more. */
export function hostsOf(cluster: ClusterObject, view: NamespaceView): HostObject[] {
  const isWanted = (host: HostObject): boolean =>
    !isBeingDeleted(host) && !isBeingDeleted(cluster) && selects(cluster, host);
  return view.list('Host').filter((host) => claimOn(host) === cluster.metadata.name || isWanted(host));
}

/** What the cluster selects, but for the hosts of its external etcd. It gets all of these, or none. */
export function wantedBy(cluster: ClusterObject, view: NamespaceView): HostObject[] {
  if (yieldsToNamesake(cluster, view)) return [];
  const etcd = externalEtcdOf(cluster, view);
  const ofEtcd = etcd ? hostsOf(etcd, view) : [];
  return hostsOf(cluster, view).filter((host) => !ofEtcd.includes(host));
}

export function checkClaims(cluster: ClusterObject, view: NamespaceView): Finding[] {
  const { name } = cluster.metadata;
  const users = usersOfEtcd(cluster, view).map(({ metadata }) => metadata.name);
  return wantedBy(cluster, view).flatMap((host) => {
    const owner = claimantOf(host, view);
    if (owner === undefined || owner === name || users.includes(owner)) return [];
    return {
      code: 'HOST_CLAIMED',
      host: host.metadata.name,
      message: `${quoted(name)} selects it, and it belongs to ${quoted(owner)}.`,
      remedy: 'Change its labels, or a selector, so that only one cluster selects it.',
    };
  });
}

/** Once all is applied: the Hosts that it no longer selects, and the spares that someone has deleted. */
export function needlessTo(cluster: ClusterObject, view: NamespaceView): HostObject[] {
  if (yieldsToNamesake(cluster, view)) return [];
  const { health, members = [] } = cluster.status ?? {};
  const isSpare = ({ metadata }: HostObject): boolean =>
    cluster.kind === 'EtcdCluster' && health === 'healthy' && !members.some(({ host }) => host === metadata.name);
  return claimedBy(cluster, view).filter((host) => !selects(cluster, host) || (isBeingDeleted(host) && isSpare(host)));
}
