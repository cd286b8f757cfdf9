export { loadDocuments } from './activities/local/documents.js';
export { documentJsonSchema } from './model/documents/json-schema.js';
export { type Finding, RefloatError } from './model/errors.js';
export * from './model/operation.js';
export {
  API_VERSION,
  clusterPluginSchema,
  clusterSchema,
  etcdClusterSchema,
  hostedClusterSchema,
  hostSchema,
  multiClusterPluginSchema,
} from './model/resources.js';
export {
  etcdRestoreSchema,
  etcdSnapshotSchema,
  type EtcdRestore,
  type EtcdSnapshot,
} from './model/management/requests.js';
export type {
  Cluster,
  ClusterPlugin,
  Document,
  EtcdCluster,
  Host,
  HostedCluster,
  MultiClusterPlugin,
} from './model/resources.js';
export { type Manifest, manifestSchema } from './model/snapshot.js';
export { OperationHandle, type OperationRequest, RefloatClient } from './starter/client.js';
export type { Operation } from './starter/operations/operation.js';
