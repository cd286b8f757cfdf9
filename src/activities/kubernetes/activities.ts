import type { ApiContact } from '../../model/contact.js';
import type { Instruction } from '../../model/instruction.js';
import type { WorkerOutcome } from '../../model/kubernetes.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { KubernetesApi } from './api.js';
import { awaitApi } from './readiness.js';
import { findStaleNodes } from './stale-nodes.js';
import { restartWorkers, type RestartRequest } from './workers.js';

export interface KubernetesActivities {
  /** `log` prints the end of the API server's log, for when it is late. */
  awaitApi: Activity<ApiContact & { log?: Instruction; waitMs: number }, void>;
  restartWorkers: Activity<RestartRequest, WorkerOutcome[]>;
  findStaleNodes: Activity<ApiContact & { known: string[] }, string[]>;
}

export function kubernetesActivities(pool: SshPool): KubernetesActivities {
  return {
    awaitApi: durable((request, { signal }) => awaitApi(pool, request, request.waitMs, signal)),
    restartWorkers: durable((request, { signal }) => restartWorkers(pool, request, signal)),
    findStaleNodes: durable((request, { signal }) =>
      findStaleNodes(new KubernetesApi(pool.shell(request.host), request.api), request.known, signal),
    ),
  };
}
