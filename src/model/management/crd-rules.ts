// What the API server enforces, fills in and prints, besides the shape that the schemas give it.
import { DEFAULT_MIN_READY_SECONDS } from '../spec/etcd-rollout.js';
import { DEFAULT_TIME_ZONE } from '../spec/schedule.js';
import { LABELS, type ResourceKind } from './names.js';

export interface CrdRules {
  shortName: string;
  /** By the path of a field: what is added to its schema. */
  fields: Record<string, object>;
  /** By heading. Those after a `|` are shown only with `-o wide`. */
  columns: Record<string, string>;
  replicasPath?: string;
}

/** From each message to the CEL rule that must hold. */
export function validations(rules: Record<string, string>): object {
  return { 'x-kubernetes-validations': Object.entries(rules).map(([message, rule]) => ({ rule, message })) };
}

const exactlyOne = (a: string, b: string): Record<string, string> => ({
  [`must have exactly one of ${a} and ${b}`]: `has(self.${a}) != has(self.${b})`,
});
const unchanged = (field: string): Record<string, string> => ({
  // CEL has its reserved words between underscores.
  [`${field.replaceAll('__', '')} cannot be changed`]: `has(self.${field}) ? has(oldSelf.${field}) && self.${field} == oldSelf.${field} : !has(oldSelf.${field})`,
});

const READY = '.status.conditions[?(@.type=="Ready")]';
const progress = { Ready: `${READY}.status`, Reason: `${READY}.reason` };
const workflow = { '|Step': '.status.operation.step', '|Workflow': '.status.operation.workflowId' };
const servers = { Servers: '.status.replicas', Healthy: '.status.readyReplicas', Version: '.spec.version' };

const ofClusters = {
  'spec.deletionPolicy': { default: 'Retain' },
  'spec.artifacts': validations(exactlyOne('path', 'url')),
  'spec.backup.store': validations(exactlyOne('path', 's3')),
  'spec.backup.timeZone': { default: DEFAULT_TIME_ZONE },
};

const ofPlugins = {
  'helm and install cannot be added or removed, since the old would never be uninstalled: create another plugin':
    'has(self.helm) == has(oldSelf.helm) && has(self.install) == has(oldSelf.install)',
};
const ofRelease = {
  'spec.helm': validations({ ...unchanged('name'), ...unchanged('__namespace__') }),
  'spec.deletionPolicy': { default: 'Delete' },
};

export const CRD_RULES: Record<ResourceKind, CrdRules> = {
  Host: {
    shortName: 'rfh',
    fields: {},
    columns: {
      Address: '.spec.address',
      Cluster: `.metadata.labels.${LABELS.cluster.replace('.', '\\.')}`,
      'Etcd-Ready': `.metadata.labels.${LABELS.etcdReady.replace('.', '\\.')}`,
      '|Domain': '.spec.failureDomain',
    },
  },
  EtcdCluster: {
    shortName: 'rfe',
    fields: {
      ...ofClusters,
      spec: validations(unchanged('stateDir')),
      'spec.replicas': validations({ 'must be odd, since one member more survives no more failures': 'self % 2 == 1' }),
      'spec.minReadySeconds': { default: DEFAULT_MIN_READY_SECONDS },
    },
    columns: { ...progress, ...servers, Snapshot: '.status.newestSnapshotAt', ...workflow },
    replicasPath: '.spec.replicas',
  },
  Cluster: {
    shortName: 'rfc',
    fields: {
      ...ofClusters,
      spec: validations({
        ...unchanged('distribution'),
        ...unchanged('etcdRef'),
        ...unchanged('stateDir'),
        'controlPlane.replicas must be odd where etcd runs on the control plane':
          'has(self.etcdRef) || !has(self.controlPlane.replicas) || self.controlPlane.replicas % 2 == 1',
      }),
    },
    columns: {
      ...progress,
      Distribution: '.spec.distribution',
      ...servers,
      Snapshot: '.status.newestSnapshotAt',
      ...workflow,
    },
    replicasPath: '.spec.controlPlane.replicas',
  },
  HostedCluster: {
    shortName: 'rfhc',
    fields: {
      ...ofClusters,
      'spec.deletionPolicy': { default: 'Delete' },
      spec: validations({ ...unchanged('etcdRef'), ...unchanged('stateDir') }),
    },
    columns: {
      ...progress,
      Version: '.status.version',
      Endpoint: '.status.endpoint',
      Snapshot: '.status.newestSnapshotAt',
      ...workflow,
    },
  },
  ClusterPlugin: {
    shortName: 'rfp',
    fields: { ...ofRelease, spec: validations({ ...unchanged('clusterRef'), ...ofPlugins }) },
    columns: { Cluster: '.spec.clusterRef.name', ...progress, ...workflow },
  },
  MultiClusterPlugin: {
    shortName: 'rfmp',
    fields: { ...ofRelease, spec: validations({ ...unchanged('mode'), ...ofPlugins }) },
    columns: { ...progress, Installed: '.status.installed', ...workflow },
  },
  EtcdSnapshot: {
    shortName: 'rfs',
    fields: {
      spec: validations({ ...unchanged('clusterRef'), ...unchanged('existing') }),
      'spec.deletionPolicy': { default: 'Retain' },
    },
    columns: {
      Cluster: '.spec.clusterRef.name',
      ...progress,
      Taken: '.status.stored.createdAt',
      Keys: '.status.stored.keyCount',
      '|Location': '.status.stored.location',
    },
  },
  EtcdRestore: {
    shortName: 'rfr',
    fields: {
      spec: validations({
        'cannot be changed: create another EtcdRestore': 'self == oldSelf',
        ...exactlyOne('snapshot', 'fromMember'),
        // To CEL a null field is absent, and yet makes its object unequal to itself.
        'only is empty: say what to restore, or remove it to restore everything': 'self == self',
        'only needs a snapshot': '!has(self.only) || has(self.snapshot)',
        'overwrite goes with only': '!has(self.overwrite) || has(self.only)',
        'confirm.cluster must be the name in clusterRef':
          '!has(self.confirm) || self.confirm.cluster == self.clusterRef.name',
      }),
      // An empty `only:` would otherwise be dropped, and the whole cluster restored. Kept, it is refused.
      'spec.only': { nullable: true },
    },
    columns: {
      Cluster: '.spec.clusterRef.name',
      Source: '.spec.snapshot',
      ...progress,
      Operation: '.status.operation.id',
      ...workflow,
    },
  },
};
