import { RefloatError } from '../../model/errors.js';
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
  /** Gives the step's output, if the instruction asks to save it. */
  runStep: Activity<Seat & { key: string; instruction: Instruction }, string | undefined>;
  writeRecord: Activity<Seat & { record: ClusterRecord }, void>;
  seedRecord: Activity<Seat & { record: ClusterRecord }, HostState>;
}

export function journalOf(pool: SshPool, { host, operation }: Seat, signal?: AbortSignal): Journal {
  return new Journal(pool.shell(host), stateDirOf(host), operation, signal);
}

/** A step that did not succeed fails its activity, which is what the terminal and Temporal's UI show. */
function requireSuccess(result: StepResult, { name }: Instruction, host: string): void {
  const log = lastLines(result.output);
  if (result.state === 'interrupted') {
    const message = `The step "${name}" was cut short, as by a reboot.`;
    throw new RefloatError({
      code: 'STEP_INTERRUPTED',
      host,
      message,
      remedy: 'Find out why the host went down.',
      log,
    });
  }
  if (result.state === 'exited' && result.code !== 0) {
    const message = `The step "${name}" exited with ${result.code}.`;
    throw new RefloatError({ code: 'STEP_FAILED', host, message, remedy: 'Mend what its output names.', log });
  }
}

export function plannerActivities(pool: SshPool): PlannerActivities {
  return {
    takePermit: durable((seat, { signal }) => journalOf(pool, seat, signal).permit(seat.permit, seat.earlier)),
    revokePermit: durable((seat, { signal }) => journalOf(pool, seat, signal).revoke()),
    haltSteps: durable((seat, { signal }) => journalOf(pool, seat, signal).halt(seat.floor)),
    runStep: durable(async ({ key, instruction, ...seat }, { signal }) => {
      const result = await journalOf(pool, seat, signal).run(key, instruction);
      requireSuccess(result, instruction, seat.host.metadata.name);
      return instruction.saveOutput ? result.output : undefined;
    }),
    writeRecord: durable((seat, { signal }) => journalOf(pool, seat, signal).writeRecord(seat.record)),
    seedRecord: durable((seat, { signal }) => journalOf(pool, seat, signal).seedRecord(seat.record)),
  };
}
