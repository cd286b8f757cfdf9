import { Context } from '@temporalio/activity';
import { type Client, isGrpcServiceError, isRetryableError } from '@temporalio/client';
import { summarize, type Pruning } from '../../model/backups/pruning.js';
import { judge, type Policy } from '../../model/backups/retention.js';
import type { Definition, ExistingSchedule, ScheduleMark } from '../../model/backups/schedules.js';
import { RefloatError } from '../../model/errors.js';
import type { AnyCluster } from '../../model/resources.js';
import type { SchedulePurpose } from '../../model/wanted-schedule.js';
import { requireStore } from '../store/store-of.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import { isPolled } from '../temporal/pollers.js';
import { prune } from './prune.js';
import { deleteSchedule, findSchedules, putSchedule } from './temporal-schedules.js';

export interface ScheduleActivities {
  findSchedules: Activity<string, ExistingSchedule[]>;
  putSchedule: Activity<{ definition: Definition; mark: ScheduleMark }, void>;
  deleteSchedule: Activity<{ cluster: string; purpose: SchedulePurpose }, void>;
  hasWorker: Activity<string, boolean>;
  planPrune: Activity<{ cluster: AnyCluster; policy: Policy }, Pruning>;
  prune: Activity<{ cluster: AnyCluster; policy: Policy }, Pruning>;
}

function withTemporal<Request, Result>(
  work: (client: Client, request: Request) => Promise<Result>,
): Activity<Request, Result> {
  return durable((request: Request) =>
    work(Context.current().client, request).catch((error: unknown) => {
      const cause = [error, (error as Error).cause].find(isGrpcServiceError);
      if (cause === undefined) throw error;
      const message = `Temporal refused a request about schedules: ${cause.details}.`;
      const remedy = 'Check that this namespace may use Schedules and that the server knows the time zone.';
      throw new RefloatError({ code: 'SCHEDULE_REFUSED', message, remedy }, { transient: isRetryableError(cause) });
    }),
  );
}

export const scheduleActivities: (pool: SshPool) => ScheduleActivities = () => ({
  findSchedules: withTemporal(findSchedules),
  putSchedule: withTemporal((client, { definition, mark }) => putSchedule(client, definition, mark)),
  deleteSchedule: withTemporal((client, { cluster, purpose }) => deleteSchedule(client, cluster, purpose)),
  hasWorker: withTemporal(isPolled),
  planPrune: durable(async ({ cluster, policy }) => summarize(judge(await requireStore(cluster).entries(), policy))),
  prune: durable(({ cluster, policy }, { signal }) => prune(requireStore(cluster), policy, signal)),
});
