export const GROUP = 'refloat.dev';
export const VERSION = 'v1alpha1';

export const FINALIZER = `${GROUP}/finalizer`;

export const LABELS = {
  /** On a Host, the cluster that has claimed it. On a mirror or a Secret, the cluster that it is of. */
  cluster: `${GROUP}/cluster`,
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
} as const;

export const PLURALS = {
  Host: 'hosts',
  EtcdCluster: 'etcdclusters',
  Cluster: 'clusters',
  EtcdSnapshot: 'etcdsnapshots',
  EtcdRestore: 'etcdrestores',
} as const;

export type ResourceKind = keyof typeof PLURALS;

export const RESOURCE_KINDS = Object.keys(PLURALS) as ResourceKind[];

/** A name must fit in a label's value. */
export const LONGEST_NAME = 63;
