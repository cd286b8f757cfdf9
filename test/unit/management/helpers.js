import { ObjectCache } from '../../../src/activities/management/cache.js';

let version = 0;

export const secretRef = (key, name = 'ssh') => ({ secretRef: { name, key } });

export function object(kind, name, fields, metadata) {
  const known = { name, namespace: 'team', uid: `uid-${kind}-${name}`, creationTimestamp: '2027-01-04T08:00:00Z' };
  return {
    apiVersion: 'refloat.dev/v1alpha1',
    kind,
    metadata: { ...known, resourceVersion: String(++version), ...metadata },
    ...fields,
  };
}

export const secret = (metadata) =>
  object('Secret', 'ssh', { data: { key: 'a2V5', hosts: 'aG9zdHM=' }, fingerprint: String(version) }, metadata);

export function host(name, labels = { role: 'etcd' }, metadata) {
  const ssh = { user: 'ops', privateKey: secretRef('key'), knownHosts: secretRef('hosts') };
  return object('Host', name, { spec: { address: `${name}.example`, ssh } }, { labels, ...metadata });
}

export const etcdCluster = (name, spec, metadata) =>
  object('EtcdCluster', name, { spec: { hostSelector: { matchLabels: { role: 'etcd' } }, ...spec } }, metadata);

export const cluster = (name, spec, metadata) =>
  object(
    'Cluster',
    name,
    { spec: { distribution: 'kubeadm', controlPlane: { hostSelector: { matchLabels: { role: 'cp' } } }, ...spec } },
    metadata,
  );

export function viewOf(...objects) {
  const cache = new ObjectCache();
  for (const one of objects) cache.put(one);
  return cache.view('team');
}
