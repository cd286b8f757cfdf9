import type { Pool, PooledTarget } from '../spares.js';
import type {
  AnyCluster,
  Document,
  EtcdCluster,
  EtcdOverrides,
  Host,
  HostedCluster,
  HostSelector,
} from '../resources.js';

export const hostsIn = (documents: Document[]): Host[] => documents.filter((document) => document.kind === 'Host');

export const clustersIn = (documents: Document[]): AnyCluster[] =>
  documents.filter((document) => document.kind === 'EtcdCluster' || document.kind === 'Cluster');

export function isSelected({ metadata }: Host, selectors: HostSelector[]): boolean {
  return selectors.some(({ matchLabels }) =>
    Object.entries(matchLabels).every(([key, value]) => metadata.labels?.[key] === value),
  );
}

/** What a cluster is called where those of several namespaces meet: in Temporal's ids, and in metrics. */
export function fullNameOf({ metadata: { namespace, name } }: Pick<AnyCluster, 'metadata'>): string {
  return namespace === undefined ? name : `${namespace}/${name}`;
}

/** In name order, by code unit: the order must not depend on a worker's locale. */
export function selectHosts(selectors: HostSelector[], documents: Document[]): Host[] {
  return hostsIn(documents)
    .filter((host) => isSelected(host, selectors))
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
}

/** The EtcdCluster that holds a cluster's data: itself, or the one that it refers to. */
export function etcdClusterOf(cluster: AnyCluster | HostedCluster, documents: Document[]): EtcdCluster | undefined {
  if (cluster.kind === 'EtcdCluster') return cluster;
  return documents
    .filter((document) => document.kind === 'EtcdCluster')
    .find(({ metadata }) => metadata.name === cluster.spec.etcdRef?.name);
}

/** Fields that exclude each other. A host that uses one side inherits nothing of the other. */
export const ALTERNATIVES: [keyof EtcdOverrides, keyof EtcdOverrides][] = [
  ['unit', 'start'],
  ['unit', 'stop'],
  ['configFile', 'envFiles'],
];

/** The host with the cluster's `etcd` and `stateDir` filling its gaps. */
export function inherit(cluster: AnyCluster, host: Host): Host {
  const own = host.spec.etcd ?? {};
  const inherited = cluster.kind === 'EtcdCluster' ? { ...cluster.spec.etcd } : {};
  for (const [one, other] of ALTERNATIVES) {
    if (own[one] !== undefined) delete inherited[other];
    if (own[other] !== undefined) delete inherited[one];
  }
  const etcd = { ...inherited, ...own };
  const stateDir = host.spec.stateDir ?? cluster.spec.stateDir;
  return {
    ...host,
    spec: { ...host.spec, ...(stateDir && { stateDir }), ...(Object.keys(etcd).length > 0 && { etcd }) },
  };
}

const namesOf = (hosts: Host[]): string[] => hosts.map(({ metadata }) => metadata.name);

export function selectorsOf({ kind, spec }: AnyCluster | HostedCluster): HostSelector[] {
  if (kind === 'EtcdCluster') return [spec.hostSelector];
  if (kind === 'HostedCluster') return (spec.workers ?? []).map(({ hostSelector }) => hostSelector);
  return [spec.controlPlane, ...(spec.workers ?? [])].map(({ hostSelector }) => hostSelector);
}

/** The Clusters whose API servers keep their data in this etcd. */
export function usersOf(etcd: AnyCluster, documents: Document[]): AnyCluster[] {
  return clustersIn(documents).filter((other) => other !== etcd && etcdClusterOf(other, documents) === etcd);
}

function poolOf(etcd: EtcdCluster, candidates: Host[], documents: Document[]): Pool {
  const claimed = selectHosts(clustersIn(documents).flatMap(selectorsOf), documents);
  return {
    cluster: etcd.metadata.name,
    candidates: namesOf(candidates),
    unselected: hostsIn(documents).flatMap((host) => (claimed.includes(host) ? [] : inherit(etcd, host))),
  };
}

/** A server that a workers' selector also matches is a server. */
export function targetOf(cluster: AnyCluster, documents: Document[]): PooledTarget {
  const etcd = etcdClusterOf(cluster, documents);
  const spec = cluster.kind === 'Cluster' ? cluster.spec : undefined;
  const ofEtcd = etcd ? [etcd.spec.hostSelector] : [];
  const ofControlPlane = spec ? [spec.controlPlane.hostSelector] : [];
  const [members, servers] = [selectHosts(ofEtcd, documents), selectHosts([...ofEtcd, ...ofControlPlane], documents)];
  const controlPlane = namesOf(selectHosts(ofControlPlane, documents));
  const workers = selectHosts(spec?.workers?.map(({ hostSelector }) => hostSelector) ?? [], documents);
  const pool = etcd?.spec.replicas !== undefined && poolOf(etcd, hostsBesides(members, controlPlane), documents);
  const hasSpares = spec !== undefined && (spec.version ?? spec.controlPlane.replicas) !== undefined;
  const ofServers: Pool | false = hasSpares && {
    ...(pool || { cluster: cluster.metadata.name, candidates: etcd ? [] : controlPlane, unselected: [] }),
    apiServers: etcd ? controlPlane : [],
    mayWork: namesOf(workers).filter((name) => controlPlane.includes(name)),
  };
  const external = spec && etcd && { etcd: namesOf([...members, ...(pool ? pool.unselected : [])]), controlPlane };
  return {
    name: cluster.metadata.name,
    cluster,
    layout: { distribution: spec?.distribution ?? 'etcd', ...(external && { external }) },
    hosts: servers.map((host) => inherit(cluster, etcd && members.includes(host) ? inherit(etcd, host) : host)),
    workers: workers.filter((host) => !servers.includes(host)).map((host) => inherit(cluster, host)),
    client: etcd?.spec.client,
    ...((ofServers || pool) && { pool: ofServers || (pool as Pool) }),
  };
}

/** What an operation on the target needs of a file. */
export function documentsOf(
  { cluster, hosted, hosts, workers, pool }: PooledTarget,
  documents: Document[],
): Document[] {
  if (hosted) {
    const shared = etcdClusterOf(hosted, documents);
    const ofEtcd = shared ? documentsOf(targetOf(shared, documents), documents) : [];
    return [...new Set([...selectHosts(selectorsOf(hosted), documents), ...ofEtcd, hosted])];
  }
  const etcd = etcdClusterOf(cluster, documents);
  const users = usersOf(cluster, documents);
  const ofUsers = selectHosts(
    users.flatMap((user) => selectorsOf(user).slice(0, 1)),
    documents,
  );
  const names = new Set(namesOf([...hosts, ...workers, ...(pool?.unselected ?? []), ...ofUsers]));
  const own = [...names].flatMap((name) => hostsIn(documents).filter(({ metadata }) => metadata.name === name));
  return [...own, ...new Set([...(etcd ? [etcd] : []), cluster, ...users])];
}

export function hostsBesides(hosts: Host[], names: string[] = []): Host[] {
  return hosts.filter(({ metadata }) => !names.includes(metadata.name));
}
