import { ScheduleNotFoundError, type Client } from '@temporalio/client';
import { loadDocuments } from '../../activities/local/documents.js';
import { SCHEDULE_ID_PREFIX, type ScheduleMark } from '../../model/backups/schedules.js';
import { clustersIn } from '../../model/documents/selection.js';
import { checkDocuments, resolveTarget } from '../../model/documents/target.js';
import { RefloatError } from '../../model/errors.js';
import type { OperationInput } from '../../model/operation.js';
import type { WatchedCluster } from './store-watch.js';

const ANSWER_MS = 30_000;

/** The clusters that one source knows, and what kept it from telling of others. */
export interface Found {
  clusters: WatchedCluster[];
  errors: string[];
}

export async function clustersInFile(file: string): Promise<Found> {
  return { clusters: clustersIn(await loadDocuments(file)), errors: [] };
}

async function clusterOf(client: Client, id: string, taskQueue: string): Promise<WatchedCluster | undefined> {
  const { action } = await client.schedule.getHandle(id).describe();
  if (action.taskQueue !== taskQueue || action.memo?.schedule === undefined) return undefined;
  const input = action.args?.[0] as Partial<OperationInput> | undefined;
  const { cluster } = resolveTarget(checkDocuments(input?.documents ?? []), input?.cluster);
  return { ...cluster, clusterId: (action.memo.schedule as ScheduleMark).clusterId };
}

/** A schedule carries its cluster's documents. A paused one counts too, since its backups are growing old. */
export async function scheduledClusters(client: Client, taskQueue: string): Promise<Found> {
  const inTime = <T>(call: () => Promise<T>): Promise<T> => client.withDeadline(Date.now() + ANSWER_MS, call);
  const ids: string[] = [];
  await inTime(async () => {
    for await (const { scheduleId } of client.schedule.list()) ids.push(scheduleId);
  });
  const found: Found = { clusters: [], errors: [] };
  for (const id of ids.filter((one) => one.startsWith(SCHEDULE_ID_PREFIX))) {
    try {
      const cluster = await inTime(() => clusterOf(client, id, taskQueue));
      if (cluster) found.clusters.push(cluster);
    } catch (error) {
      // Documents that this version cannot read must not hide the other clusters.
      if (error instanceof RefloatError) found.errors.push(`${id}: ${error.message}`);
      else if (!(error instanceof ScheduleNotFoundError)) throw error;
    }
  }
  return found;
}
