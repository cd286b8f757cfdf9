import type { Client, ScheduleDescription, ScheduleOptions, WorkflowHandle } from '@temporalio/client';
import {
  behaviourDigest,
  scheduleIdOf,
  type Definition,
  type ExistingSchedule,
  type ScheduleMark,
  type Timing,
} from '../../model/backups/schedules.js';
import { toCalendar, valuesFrom } from '../../model/backups/cron.js';
import { toMilliseconds } from '../../model/units.js';
import { SCHEDULE_PURPOSES, type SchedulePurpose } from '../../model/wanted-schedule.js';
import { unlessGone } from '../temporal/gone.js';
import { isPolled } from '../temporal/pollers.js';

/** However long Temporal was away, the first missed time runs, and the rest are skipped as overlaps. */
const CATCH_UP_MS = toMilliseconds('366d');

const PAUSED_WITH_RESOURCE = 'Its resource is paused.';

function describe(client: Client, id: string): Promise<ScheduleDescription | undefined> {
  return client.schedule.getHandle(id).describe().catch(unlessGone);
}

const markOf = ({ action }: ScheduleDescription): ScheduleMark | undefined =>
  action.memo?.schedule as ScheduleMark | undefined;

/** As Temporal understood it, so that a change by hand shows. Undefined for what no file could say. */
function timingIn({ raw, spec }: ScheduleDescription): Timing | undefined {
  const calendars = raw.schedule?.spec?.structuredCalendar ?? [];
  const intervals = spec.intervals ?? [];
  if (calendars.length + intervals.length !== 1) return undefined;
  if (intervals[0]) return { everyMs: intervals[0].every };
  const { minute, hour, dayOfMonth, month, dayOfWeek } = calendars[0] ?? {};
  const fields = [minute, hour, dayOfMonth, month, dayOfWeek].map((ranges) =>
    (ranges ?? []).flatMap(({ start, end, step }) => valuesFrom(start ?? 0, Math.max(start ?? 0, end ?? 0), step || 1)),
  );
  return { calendar: toCalendar(fields), timeZone: spec.timezone ?? '' };
}

/** Asks for each by its id, since Temporal's list lags behind. */
export async function findSchedules(client: Client, cluster: string): Promise<ExistingSchedule[]> {
  const each = SCHEDULE_PURPOSES.map(async (purpose): Promise<ExistingSchedule[]> => {
    const found = await describe(client, scheduleIdOf(cluster, purpose));
    if (found === undefined) return [];
    const { workflowType: workflow, taskQueue, args } = found.action;
    const digest = behaviourDigest({ workflow, taskQueue, input: args?.[0], timing: timingIn(found) });
    return [{ purpose, digest, taskQueue, paused: found.state.paused, mark: markOf(found) }];
  });
  return (await Promise.all(each)).flat();
}

/** Runs that carry the old documents and would hold up the next for good, or act on them days later. */
async function outdatedRuns(client: Client, old: ScheduleDescription, newQueue?: string): Promise<WorkflowHandle[]> {
  const outdated: WorkflowHandle[] = [];
  // Temporal can lose track of a run that it has started, and then lists it only among the recent ones.
  const started = [...old.info.recentActions.map(({ action }) => action), ...old.info.runningActions];
  for (const workflow of new Map(started.map(({ workflow }) => [workflow.workflowId, workflow])).values()) {
    const handle = client.workflow.getHandle(workflow.workflowId);
    const run = await handle.describe().catch(unlessGone);
    if (run?.status.name !== 'RUNNING') continue;
    const hasBegun = run.memo?.state !== undefined;
    const isStranded = run.taskQueue !== newQueue && !(await isPolled(client, run.taskQueue));
    const hasTimedOut = run.runId !== workflow.firstExecutionRunId;
    if (markOf(old)?.lasting || !hasBegun || hasTimedOut || isStranded) outdated.push(handle);
  }
  return outdated;
}

async function end(runs: WorkflowHandle[], reason: string): Promise<void> {
  for (const run of runs) await run.terminate(reason).catch(unlessGone);
}

function optionsOf(definition: Definition, mark: ScheduleMark): ScheduleOptions {
  const { purpose, workflow, taskQueue, input, when, timing, lasting, runLimitMs } = definition;
  const scheduleId = scheduleIdOf(mark.cluster, purpose);
  return {
    scheduleId,
    spec:
      'everyMs' in timing
        ? { intervals: [{ every: timing.everyMs }] }
        : { cronExpressions: 'cron' in when ? [when.cron.trim()] : [], timezone: timing.timeZone },
    action: {
      type: 'startWorkflow',
      workflowType: workflow,
      workflowId: scheduleId,
      taskQueue,
      args: [input],
      memo: { schedule: { ...mark, lasting } },
      staticSummary: `scheduled ${purpose} of ${mark.cluster}`,
      workflowTaskTimeout: '5s',
      // The wait for a worker counts too, so a run that times out is replaced, and what was due stays due. A run that
      // fails says that it is not to be retried.
      ...(runLimitMs && { workflowRunTimeout: runLimitMs, retry: { initialInterval: '1s', backoffCoefficient: 1 } }),
    },
    policies: { overlap: 'SKIP', catchupWindow: CATCH_UP_MS, pauseOnFailure: false },
  };
}

/** Creates the schedule, or updates it and leaves it paused if it is. */
export async function putSchedule(client: Client, definition: Definition, mark: ScheduleMark): Promise<void> {
  const options = optionsOf(definition, mark);
  const old = await describe(client, options.scheduleId);
  if (old === undefined) {
    const created = await client.schedule.create(options);
    // Temporal keeps no track of a run that `triggerImmediately` starts, and would start a second beside it.
    if (definition.lasting) await created.trigger('SKIP');
    return;
  }
  const outdated = await outdatedRuns(client, old, definition.taskQueue);
  const handle = client.schedule.getHandle(options.scheduleId);
  await handle.update(({ state }) => ({ ...options, state }));
  await end(outdated, 'Its schedule was changed.');
  // What was due stays due. Temporal may not have noticed yet that the old run is over, and would skip this one.
  if (!old.state.paused && (definition.lasting || outdated.length > 0)) await handle.trigger('TERMINATE_OTHER');
}

/** While the cluster is paused, nothing checks or heals it. A heal that has begun goes on. */
export async function pauseHealthChecks(client: Client, cluster: string, isPaused: boolean): Promise<void> {
  const found = await describe(client, scheduleIdOf(cluster, 'health'));
  if (found === undefined || (!isPaused && found.state.note !== PAUSED_WITH_RESOURCE)) return;
  const handle = client.schedule.getHandle(found.scheduleId);
  if (isPaused) {
    if (!found.state.paused) await handle.pause(PAUSED_WITH_RESOURCE);
    return end(await outdatedRuns(client, found), PAUSED_WITH_RESOURCE);
  }
  await handle.trigger('TERMINATE_OTHER');
  await handle.unpause();
}

export async function deleteSchedule(client: Client, cluster: string, purpose: SchedulePurpose): Promise<void> {
  const old = await describe(client, scheduleIdOf(cluster, purpose));
  if (old === undefined) return;
  // Runs first: once the schedule is gone, a retry could not find them.
  await end(await outdatedRuns(client, old), 'Its schedule was deleted.');
  await client.schedule.getHandle(old.scheduleId).delete().catch(unlessGone);
}
