import type { Instruction, StepResult } from '../../model/instruction.js';
import type { Permit, Seat } from '../../model/permit.js';
import type { ClusterRecord } from '../../model/record.js';
import { stateDirOf } from '../../model/survey.js';
import type { SshPool } from '../ssh/pool.js';
import { durable, type Activity } from '../temporal/durable.js';
import type { HostState } from './host-state.js';
import { lastLines } from './instruction-script.js';
import { Journal } from './journal.js';

export interface PlannerActivities {
  takePermit: Activity<Seat & { permit: Permit; earlier: string[] }, void>;
  revokePermit: Activity<Seat, void>;
  haltSteps: Activity<Seat & { floor: number }, void>;
  runStep: Activity<Seat & { key: string; instruction: Instruction }, StepResult>;
  writeRecord: Activity<Seat & { record: ClusterRecord }, void>;
  seedRecord: Activity<Seat & { record: ClusterRecord }, HostState>;
}

export function journalOf(pool: SshPool, { host, operation }: Seat, signal?: AbortSignal): Journal {
  return new Journal(pool.shell(host), stateDirOf(host), operation, signal);
}

/** History keeps output only where it was asked for, or explains a failure. */
function forHistory(result: StepResult, { saveOutput }: Instruction): StepResult {
  const succeeded = result.state === 'exited' && result.code === 0;
  if (succeeded) return saveOutput ? result : { ...result, output: '' };
  return { ...result, output: lastLines(result.output).join('\n') };
}

export function plannerActivities(pool: SshPool): PlannerActivities {
  return {
    takePermit: durable((seat, { signal }) => journalOf(pool, seat, signal).permit(seat.permit, seat.earlier)),
    revokePermit: durable((seat, { signal }) => journalOf(pool, seat, signal).revoke()),
    haltSteps: durable((seat, { signal }) => journalOf(pool, seat, signal).halt(seat.floor)),
    runStep: durable(async ({ key, instruction, ...seat }, { signal }) =>
      forHistory(await journalOf(pool, seat, signal).run(key, instruction), instruction),
    ),
    writeRecord: durable((seat, { signal }) => journalOf(pool, seat, signal).writeRecord(seat.record)),
    seedRecord: durable((seat, { signal }) => journalOf(pool, seat, signal).seedRecord(seat.record)),
  };
}
