// A hosted cluster, as the operations that every cluster has see it.
import { etcdClusterOf, inherit, selectHosts, selectorsOf, targetOf } from '../documents/selection.js';
import type { Cluster, Document, HostedCluster, Target } from '../resources.js';
import type { Site } from './record.js';

/** No label's key has a space, so this selects no Host. */
const NO_HOST = { matchLabels: { 'hosted control plane': '' } };

export const hostedIn = (documents: Document[]): HostedCluster[] =>
  documents.filter((document) => document.kind === 'HostedCluster');

export const siteOf = ({ metadata: { namespace = '', name } }: HostedCluster): Site => ({ namespace, name });

/** To its workers, its store and its schedules it is a kubeadm cluster whose servers are on no Host. */
export function asKubeadmCluster({ apiVersion, metadata, spec }: HostedCluster): Cluster {
  const { version, workers, artifacts, containerd, kubeadm, hardware, stateDir, backup, alerts, timeouts } = spec;
  const images = { repository: spec.images?.repository, archives: spec.images?.archives };
  const network = { pods: spec.network?.pods, services: spec.network?.services };
  const ofWorkers = { version, workers, artifacts, containerd, kubeadm, hardware, stateDir, images, network };
  return {
    apiVersion,
    kind: 'Cluster',
    metadata,
    spec: { distribution: 'kubeadm', controlPlane: { hostSelector: NO_HOST }, ...ofWorkers, backup, alerts, timeouts },
  };
}

export function hostedTargetOf(hosted: HostedCluster, documents: Document[]): Target {
  const cluster = asKubeadmCluster(hosted);
  const workers = selectHosts(selectorsOf(hosted), documents);
  const etcd = etcdClusterOf(hosted, documents);
  return {
    name: hosted.metadata.name,
    cluster,
    hosted,
    sharedEtcd: etcd && targetOf(etcd, documents),
    layout: { distribution: 'kubeadm' },
    hosts: [],
    workers: workers.map((host) => inherit(cluster, host)),
  };
}

/** The phase of an apply in which it may be cancelled at no cost. */
export const CONTROL_PLANE_PHASE = 'control plane';
