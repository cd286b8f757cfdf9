import { appliedIn, isSpecApplied } from '../../../model/applied.js';
import { describeKeep } from '../../../model/backups/retention.js';
import { refuseIfAny } from '../../../model/errors.js';
import type { Plan } from '../../../model/operation.js';
import { serversOf } from '../../../model/survey.js';
import type { Conclusion, Operation } from '../../engine/operation.js';
import type { Change } from '../change.js';
import { glance, type Glance } from './glance.js';
import { obstacleToRecording, recordSpec } from './record-spec.js';
import { planSchedules, type ScheduleChanges } from './schedules.js';

type Apply = Operation<'apply'>;

function recordFact({ asWritten: target }: Apply, { record }: Glance): Plan['facts'][number] {
  const before = appliedIn(record, target);
  const keep = target.cluster.spec.backup?.keep;
  const replaces = before ? `, in place of the one that ${before.by} applied at ${before.at}` : '';
  return { label: 'Record on the hosts', value: `this file${keep ? ` (keep ${describeKeep(keep)})` : ''}${replaces}` };
}

function tellUnrecorded(operation: Apply, obstacle: string, { failures }: Glance): void {
  operation.next.push(
    `The hosts cannot record this file as applied, since ${obstacle}. If they know another, nothing is pruned or ` +
      'healed until you run `refloat apply` again.',
    ...failures.map(({ host, message }) => `${host} could not be looked at: ${message}`),
  );
}

/** The record goes first: from then on, no older schedule anywhere prunes or heals. */
async function carryOut(operation: Apply, schedules: ScheduleChanges): Promise<Conclusion> {
  operation.phase('set the schedules');
  operation.widen();
  const seen = await glance(operation, 'look at the hosts', operation.options);
  const isRecorded = isSpecApplied(seen.record, operation.asWritten);
  const obstacle = isRecorded ? undefined : obstacleToRecording(operation, seen);
  if (obstacle) tellUnrecorded(operation, obstacle, seen);
  const records = !isRecorded && obstacle === undefined;
  const record = records ? await recordSpec(operation, seen) : seen.record;

  operation.failure = { outcome: 'failed', summary: 'The schedules are only partly set. Run `refloat apply` again.' };
  await schedules.carryOut(record?.clusterId);
  const done = [
    schedules.facts.length > 0 && 'The schedules are as the file says.',
    obstacle === undefined && 'The hosts know this file as the applied one.',
  ];
  return {
    summary: done.filter(Boolean).join(' '),
    hosts: records ? serversOf(seen).map(({ host }) => ({ host, state: 'recorded the file' })) : undefined,
    result: { recorded: obstacle === undefined },
  };
}

/** The part of `apply` that every cluster has: its schedules, and the hosts' note of what was applied. */
export async function planUpkeep(operation: Apply, isToBeBuilt: boolean): Promise<Change | undefined> {
  const { asWritten: target, options } = operation;
  const seen = await glance(operation, 'look at the hosts', options);
  const schedules = await planSchedules(operation, seen.record?.clusterId);

  const isRecorded = isSpecApplied(seen.record, target);
  const obstacle = isToBeBuilt || isRecorded ? undefined : obstacleToRecording(operation, seen);
  const records = isToBeBuilt || (!isRecorded && obstacle === undefined);
  if (records) refuseIfAny(seen.busy);
  if (!records && schedules.facts.length === 0) {
    if (obstacle) tellUnrecorded(operation, obstacle, seen);
    return undefined;
  }
  return {
    facts: [...schedules.facts, ...(records ? [recordFact(operation, seen)] : [])],
    hosts: [],
    warnings: schedules.warnings,
    carryOut: () => carryOut(operation, schedules),
  };
}
