import {
  behaviourDigest,
  belongsTo,
  definitionsOf,
  describeDefinition,
  placesOf,
  scheduleIdOf,
  takenFinding,
  type Definition,
  type ExistingSchedule,
  type ScheduleMark,
} from '../../../model/backups/schedules.js';
import { refuseIfAny } from '../../../model/errors.js';
import { SHARED_TASK_QUEUE, type Plan } from '../../../model/operation.js';
import type { Operation } from '../../engine/operation.js';
import { fullNameOf } from '../../../model/documents/selection.js';

/** How a cluster's schedules differ from its documents. */
export interface ScheduleChanges extends Pick<Plan, 'facts' | 'warnings'> {
  /** `clusterId` is known by then, even if it was not when this was planned. */
  carryOut(clusterId: string | undefined): Promise<void>;
}

function markOf(operation: Operation, clusterId: string | undefined): ScheduleMark {
  const { asWritten: target } = operation;
  return {
    cluster: fullNameOf(target.cluster),
    clusterId,
    places: placesOf(target),
    appliedBy: operation.permit().startedBy,
  };
}

async function deleteEach(operation: Operation, schedules: ExistingSchedule[]): Promise<void> {
  for (const { purpose } of schedules) {
    await operation
      .step(`delete the ${purpose} schedule`)
      .deleteSchedule({ cluster: fullNameOf(operation.target.cluster), purpose });
  }
}

/** Says why schedules would not fire, whether or not anything changes. */
async function tellIfIdle(operation: Operation, taskQueue: string, schedules: ExistingSchedule[]): Promise<void> {
  for (const { purpose } of schedules.filter(({ paused }) => paused)) {
    const id = scheduleIdOf(fullNameOf(operation.target.cluster), purpose);
    operation.next.push(`The schedule ${id} is paused, and stays so until someone unpauses it in Temporal.`);
  }
  if (await operation.quietly().hasWorker(taskQueue)) return;
  const command = `refloat worker${taskQueue === SHARED_TASK_QUEUE ? '' : ` --task-queue ${taskQueue}`}`;
  operation.next.push(
    `No worker serves the queue ${taskQueue}, so nothing scheduled will run. Keep \`${command}\` running, ` +
      'with this REFLOAT_HOME or TEMPORAL_ADDRESS. docs/backups.md has a systemd unit for it.',
  );
}

export async function planSchedules(
  operation: Operation<'apply'>,
  knownId: string | undefined,
): Promise<ScheduleChanges> {
  const { asWritten: target, options } = operation;
  const existing = await operation.step('look at the schedules').findSchedules(fullNameOf(target.cluster));
  // A cluster that is created again gets a new id.
  const identity = markOf(operation, options.recreate ? undefined : knownId);
  const own = existing.filter((schedule) => belongsTo(schedule, identity));
  const taskQueue = options.scheduleQueue ?? own[0]?.taskQueue ?? SHARED_TASK_QUEUE;
  const wanted = definitionsOf(target, operation.documents, taskQueue);
  const isWanted = ({ purpose }: ExistingSchedule): boolean => wanted.some((one) => one.purpose === purpose);
  const currentOf = ({ purpose }: Definition): ExistingSchedule | undefined =>
    own.find((one) => one.purpose === purpose);
  const differs = (definition: Definition): boolean => currentOf(definition)?.digest !== behaviourDigest(definition);

  const taken = existing.filter((one) => isWanted(one) && !own.includes(one));
  const clashes = taken.map((one) => takenFinding(fullNameOf(target.cluster), one));
  if (!options.takeOver) refuseIfAny(clashes);
  if (wanted.length > 0) await tellIfIdle(operation, taskQueue, own.filter(isWanted));
  const unwanted = own.filter((one) => !isWanted(one));

  return {
    facts: [
      ...wanted.filter(differs).map((definition) => ({
        label: `${currentOf(definition) ? 'Update' : 'Create'} the ${definition.purpose} schedule`,
        value: describeDefinition(definition, target),
      })),
      ...unwanted.map(({ purpose }) => ({ label: `Delete the ${purpose} schedule`, value: 'the file has none' })),
    ],
    warnings: clashes.map(({ message }) => `${message} It will be replaced.`),
    async carryOut(clusterId) {
      await deleteEach(operation, [...taken, ...unwanted]);
      const mark = markOf(operation, clusterId);
      for (const definition of wanted) {
        if (!differs(definition) && currentOf(definition)?.mark?.clusterId === clusterId) continue;
        await operation.step(`set the ${definition.purpose} schedule`).putSchedule({ definition, mark });
      }
    },
  };
}

/** Deletes the cluster's schedules, and gives their ids. Without `clusterId`, it knows them by their hosts. */
export async function removeSchedules(operation: Operation, clusterId?: string): Promise<string[]> {
  const name = fullNameOf(operation.target.cluster);
  const existing = await operation.quietly().findSchedules(name);
  const own = existing.filter((schedule) => belongsTo(schedule, markOf(operation, clusterId)));
  await deleteEach(operation, own);
  return own.map(({ purpose }) => scheduleIdOf(name, purpose));
}
