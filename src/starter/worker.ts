import { Client } from '@temporalio/client';
import {
  DefaultLogger,
  type LogEntry,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions,
} from '@temporalio/worker';
import { fileURLToPath } from 'node:url';
import { keepSweeping } from '../activities/backups/sweep.js';
import { createActivities } from '../activities/index.js';
import type { OperationEnd } from '../model/alerts.js';
import { messageOf } from '../model/errors.js';
import { note } from './cli/output.js';
import { ensureSearchAttributes } from './temporal/search-attributes.js';
import type { Service } from './temporal/service.js';

export interface OperationWorker {
  worker: Worker;
  connection: NativeConnection;
  /** Closes the activities' connections to hosts. */
  close(): Promise<void>;
}

function writeLog({ level, message, meta = {} }: LogEntry): void {
  const about = [meta.workflowId, meta.activityType, meta.error && messageOf(meta.error)].filter(Boolean);
  note([`${new Date().toISOString()} ${level} ${message}`, ...(about as string[])].join(': '));
}

/** The worker behind both an operation's runner and `refloat worker`. The caller decides what signals do. */
export async function createWorker(
  service: Service,
  options: Pick<WorkerOptions, 'taskQueue' | 'identity' | 'maxCachedWorkflows' | 'shutdownGraceTime' | 'activities'>,
  operationEnded?: (end: OperationEnd) => void,
): Promise<OperationWorker> {
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('WARN', writeLog),
    telemetryOptions: { logging: { filter: makeTelemetryFilterString({ core: 'WARN' }), forward: {} } },
  });
  const connection = await NativeConnection.connect(service.connection);
  const searchAttributes = await ensureSearchAttributes(connection, service.namespace);
  const host = createActivities({ searchAttributes });
  const worker = await Worker.create({
    ...options,
    connection,
    namespace: service.namespace,
    activities: { ...host.activities, ...options.activities },
    sinks: { metrics: { operationEnded: { fn: (_, end: OperationEnd) => operationEnded?.(end) } } },
    workflowBundle: { codePath: fileURLToPath(new URL('../workflow-bundle.js', import.meta.url)) },
    // After a worker dies, its workflows wait this long before another may go on with them.
    stickyQueueScheduleToStartTimeout: '1s',
    // Heartbeats carry progress out and cancellation in.
    maxHeartbeatThrottleInterval: '1s',
    defaultHeartbeatThrottleInterval: '1s',
    // One wave of steps on the largest cluster starts without a trip through the task queue.
    maxEagerActivityReservationsPerWorkflowTask: 10,
  });
  const stopSweeping = keepSweeping(new Client({ connection, namespace: service.namespace }));
  function close(): Promise<void> {
    stopSweeping();
    return host.close();
  }
  return { worker, connection, close };
}
