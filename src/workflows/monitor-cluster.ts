import { scheduleActivity } from '@temporalio/workflow';
import type { MonitorRequest } from '../model/management/monitor.js';

/** Looks at a cluster again and again, and writes what it sees into its resources. The controller ends it. */
export function monitorCluster(request: MonitorRequest): Promise<never> {
  const { intervalMs, resource } = request;
  return scheduleActivity('keepPublishing', [request], {
    summary: `keep the status of ${resource.name} true`,
    startToCloseTimeout: '10m',
    heartbeatTimeout: '10s',
    retry: { initialInterval: intervalMs, maximumInterval: intervalMs, backoffCoefficient: 1 },
  });
}
