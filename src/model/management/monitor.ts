import type { Document } from '../resources.js';
import type { ClusterObject, ObjectRef } from './objects.js';

export const MONITOR_WORKFLOW = 'monitorCluster';

/** The input of the workflow that keeps one cluster's status, Secrets, mirrors and Host labels true. */
export interface MonitorRequest {
  version: 1;
  resource: ObjectRef<ClusterObject['kind']> & { uid: string };
  documents: Document[];
  /** When the cluster's last operation ended. */
  after: string;
  intervalMs: number;
}
