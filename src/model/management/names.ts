export const GROUP = 'refloat.dev';
export const VERSION = 'v1alpha1';

/** Forced, since CRDs that Helm has installed are Helm's to change. */
export const INSTALL_CRDS = 'refloat crds | kubectl apply --server-side --force-conflicts -f -';

export const FINALIZER = `${GROUP}/finalizer`;

export const LABELS = {
  /** On a Host, the cluster that has claimed it. On a mirror or a Secret, the cluster that it is of. */
  cluster: `${GROUP}/cluster`,
  /** On the objects of a hosted control plane: whose they are, and of which module. */
  hosted: `${GROUP}/hosted`,
  module: `${GROUP}/module`,
  /** On a plugin's Jobs, and on its inventory in a cluster. */
  plugin: `${GROUP}/plugin`,
  target: `${GROUP}/target`,
  etcdReady: `${GROUP}/etcd-ready`,
  watchFilter: `${GROUP}/watch-filter`,
} as const;

export const ANNOTATIONS = {
  paused: `${GROUP}/paused`,
  /** Any new value tries again what has failed. */
  retry: `${GROUP}/retry`,
  /** Any new value runs the hardware checks. */
  checkHardware: `${GROUP}/check-hardware`,
  /** On an EtcdRestore, the id of the operation whose plan is approved. */
  approve: `${GROUP}/approve`,
  /** On a Secret that Refloat writes: what it was issued for, and when it is due again. */
  issuedFor: `${GROUP}/issued-for`,
  renewAt: `${GROUP}/renew-at`,
  /** On pods: digests of what they read as they start, so that they roll when it changes. */
  secrets: `${GROUP}/secrets`,
  authority: `${GROUP}/authority`,
  settings: `${GROUP}/settings`,
  /** On what Refloat keeps inside a hosted cluster: a digest of what it last wrote. */
  applied: `${GROUP}/applied`,
  /** On a hosted API server's Deployment: the core of the cluster's record. */
  record: `${GROUP}/record`,
} as const;

export const PLURALS = {
  Host: 'hosts',
  EtcdCluster: 'etcdclusters',
  Cluster: 'clusters',
  HostedCluster: 'hostedclusters',
  ClusterPlugin: 'clusterplugins',
  MultiClusterPlugin: 'multiclusterplugins',
  EtcdSnapshot: 'etcdsnapshots',
  EtcdRestore: 'etcdrestores',
} as const;

export type ResourceKind = keyof typeof PLURALS;

export const RESOURCE_KINDS = Object.keys(PLURALS) as ResourceKind[];

export const CLUSTER_KINDS = ['EtcdCluster', 'Cluster', 'HostedCluster'] as const;

/** A name must fit in a label's value. */
export const LONGEST_NAME = 63;
