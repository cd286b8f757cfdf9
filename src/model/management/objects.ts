// Resources as the API server holds them. Its schema has been met, and Refloat's finer rules perhaps not.
import type { OwnerReference } from '../kube-object.js';
import type { Cluster, ClusterPlugin, EtcdCluster, Host, HostedCluster, MultiClusterPlugin } from '../resources.js';
import { ANNOTATIONS, CLUSTER_KINDS, LABELS } from './names.js';
import type { EtcdRestore, EtcdSnapshot } from './requests.js';
import type { ClusterResourceStatus, CommonStatus, PluginStatus, SnapshotStatus } from './status.js';

export interface ObjectMeta {
  name: string;
  namespace: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

type Stored<Written, Status> = Omit<Written, 'metadata'> & { metadata: ObjectMeta; status?: Status };

export interface Objects {
  Host: Stored<Host, never>;
  EtcdCluster: Stored<EtcdCluster, ClusterResourceStatus>;
  Cluster: Stored<Cluster, ClusterResourceStatus>;
  HostedCluster: Stored<HostedCluster, ClusterResourceStatus>;
  ClusterPlugin: Stored<ClusterPlugin, PluginStatus>;
  MultiClusterPlugin: Stored<MultiClusterPlugin, PluginStatus>;
  EtcdSnapshot: Stored<EtcdSnapshot, SnapshotStatus>;
  EtcdRestore: Stored<EtcdRestore, CommonStatus>;
  Secret: {
    apiVersion: string;
    kind: 'Secret';
    metadata: ObjectMeta;
    type?: string;
    data?: Record<string, string>;
    /** Refloat's own: changes with the data alone. */
    fingerprint?: string;
  };
}

export type ObjectKind = keyof Objects;
export type AnyObject = Objects[ObjectKind];
export type ClusterObject = Objects[(typeof CLUSTER_KINDS)[number]];
export type PluginObject = Objects['ClusterPlugin' | 'MultiClusterPlugin'];
export type RequestObject = Objects['EtcdSnapshot' | 'EtcdRestore'];
export type Reconciled = ClusterObject | PluginObject | RequestObject;

export interface ObjectRef<Kind extends ObjectKind = ObjectKind> {
  kind: Kind;
  namespace: string;
  name: string;
}

/** All that is known of one namespace. Nothing that is decided for a resource can see any other. */
export interface NamespaceView {
  get<Kind extends ObjectKind>(kind: Kind, name: string): Objects[Kind] | undefined;
  list<Kind extends ObjectKind>(kind: Kind): Objects[Kind][];
}

export function refOf<One extends AnyObject>({ kind, metadata }: One): ObjectRef<One['kind']> {
  return { kind, namespace: metadata.namespace, name: metadata.name };
}

export const keyOf = ({ kind, namespace, name }: ObjectRef): string => `${kind} ${namespace}/${name}`;

export const isBeingDeleted = ({ metadata }: AnyObject): boolean => metadata.deletionTimestamp !== undefined;

export const claimOn = ({ metadata }: Objects['Host']): string | undefined => metadata.labels?.[LABELS.cluster];

export function hasPauseMark({ metadata }: AnyObject): boolean {
  return (metadata.annotations?.[ANNOTATIONS.paused] ?? 'false') !== 'false';
}

export function clustersOf(view: NamespaceView): ClusterObject[] {
  return CLUSTER_KINDS.flatMap((kind): ClusterObject[] => view.list(kind));
}

export function clustersNamed(name: string, view: NamespaceView): ClusterObject[] {
  return CLUSTER_KINDS.flatMap((kind) => view.get(kind, name) ?? []);
}

export const isCluster = (object: AnyObject): object is ClusterObject =>
  CLUSTER_KINDS.some((kind) => kind === object.kind);

export function pluginsOf(view: NamespaceView): PluginObject[] {
  return [...view.list('ClusterPlugin'), ...view.list('MultiClusterPlugin')];
}

export function isFor({ spec: { clusterRef } }: RequestObject, { kind, name }: ObjectRef): boolean {
  return clusterRef.kind === kind && clusterRef.name === name;
}

export function requestsFor(cluster: ObjectRef, view: NamespaceView): RequestObject[] {
  return [...view.list('EtcdSnapshot'), ...view.list('EtcdRestore')].filter((request) => isFor(request, cluster));
}

/** Without `blockOwnerDeletion`, which would need a right to the owner's finalizers. */
export function ownedBy({ apiVersion, kind, metadata: { name, uid } }: ClusterObject): OwnerReference[] {
  return [{ apiVersion, kind, name, uid }];
}
