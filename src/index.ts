export { loadDocuments } from './activities/local/documents.js';
export { documentJsonSchema } from './model/documents/json-schema.js';
export { type Finding, RefloatError } from './model/errors.js';
export * from './model/operation.js';
export { API_VERSION, clusterSchema, etcdClusterSchema, hostSchema } from './model/resources.js';
export {
  etcdRestoreSchema,
  etcdSnapshotSchema,
  type EtcdRestore,
  type EtcdSnapshot,
} from './model/management/requests.js';
export type { Cluster, Document, EtcdCluster, Host } from './model/resources.js';
export { type Manifest, manifestSchema } from './model/snapshot.js';
export { OperationHandle, type OperationRequest, RefloatClient } from './starter/client.js';
export type { Operation } from './starter/operations/operation.js';
