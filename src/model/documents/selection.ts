import type { Document, EtcdCluster, EtcdOverrides, Host } from '../resources.js';

export const hostsIn = (documents: Document[]): Host[] => documents.filter((document) => document.kind === 'Host');

export const clustersIn = (documents: Document[]): EtcdCluster[] =>
  documents.filter((document) => document.kind === 'EtcdCluster');

/** In name order, by code unit: the order must not depend on a worker's locale. */
export function selectHosts(cluster: EtcdCluster, documents: Document[]): Host[] {
  const wanted = Object.entries(cluster.spec.hostSelector.matchLabels);
  return hostsIn(documents)
    .filter(({ metadata }) => wanted.every(([key, value]) => metadata.labels?.[key] === value))
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
}

/** Fields that exclude each other. A host that uses one side inherits nothing of the other. */
export const ALTERNATIVES: [keyof EtcdOverrides, keyof EtcdOverrides][] = [
  ['unit', 'start'],
  ['unit', 'stop'],
  ['configFile', 'envFiles'],
];

/** The host with the cluster's `etcd` and `stateDir` filling its gaps. */
export function inherit(cluster: EtcdCluster, host: Host): Host {
  const own = host.spec.etcd ?? {};
  const inherited = { ...cluster.spec.etcd };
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
