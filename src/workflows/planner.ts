import { RefloatError } from '../model/errors.js';
import type { Instruction, StepResult } from '../model/instruction.js';
import type { Seat, UploadSeat } from '../model/permit.js';
import type { ClusterRecord } from '../model/record.js';
import type { Operation } from './engine/operation.js';

const MOST_REBOOTS_IN_ONE_STEP = 3;

/** Runs one operation's instructions on one host: each at most once, and only while the operation has the permit. */
export class Planner {
  /** The journal key of the last instruction. */
  lastKey = '';
  private readonly seat: Seat;
  private readonly outputs: Record<string, string> = {};
  private nextNumber = 1;

  constructor(
    private readonly operation: Operation,
    readonly host: string,
  ) {
    this.seat = operation.seat(host);
  }

  /** `earlier` are operations whose permit may be taken over. */
  permit(earlier: string[]): Promise<void> {
    const { operation, host, seat } = this;
    return operation.step('take the permit', { host }).takePermit({ ...seat, permit: operation.permit(), earlier });
  }

  async apply(...instructions: Instruction[]): Promise<void> {
    for (const instruction of instructions) {
      let result = await this.run(instruction, instruction.name);
      for (let reboots = 0; result.state === 'interrupted' && instruction.resumable; reboots++) {
        if (reboots === MOST_REBOOTS_IN_ONE_STEP) break;
        result = await this.run(instruction, `${instruction.name} (interrupted: inspect the host, and finish)`);
      }
      if (result.state === 'interrupted' || (result.state === 'exited' && result.code !== 0)) {
        throw this.failure(instruction, result);
      }
      if (instruction.saveOutput) this.outputs[instruction.name] = result.output;
    }
  }

  /** What the instructions with `saveOutput` printed, by name. */
  output(): Record<string, string> {
    return { ...this.outputs };
  }

  upload(to: string): UploadSeat {
    return { ...this.seat, number: this.nextNumber++, to };
  }

  writeRecord(record: ClusterRecord): Promise<void> {
    return this.operation.quietly({ host: this.host }).writeRecord({ ...this.seat, record });
  }

  /** Ends every step so far, even one still on its way to the host, so that none can race what comes next. */
  halt(): Promise<void> {
    const { operation, host, seat } = this;
    return operation.step('end running steps', { host }).haltSteps({ ...seat, floor: this.nextNumber });
  }

  revoke(): Promise<void> {
    return this.operation.step('give up the permit', { host: this.host }).revokePermit(this.seat);
  }

  private run(instruction: Instruction, title: string): Promise<StepResult> {
    const words = instruction.name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
    const key = [String(this.nextNumber++).padStart(3, '0'), ...words].join('-').slice(0, 60);
    this.lastKey = key;
    return this.operation.step(title, { host: this.host }).runStep({ ...this.seat, key, instruction });
  }

  private failure({ name }: Instruction, result: StepResult): RefloatError {
    const { host } = this;
    const log = result.output === '' ? undefined : result.output.split('\n');
    if (result.state === 'exited') {
      const message = `The step "${name}" exited with ${result.code}.`;
      return new RefloatError({ code: 'STEP_FAILED', host, message, remedy: 'Mend what its output names.', log });
    }
    const message = `The step "${name}" was cut short, as by a reboot.`;
    return new RefloatError({
      code: 'STEP_INTERRUPTED',
      host,
      message,
      remedy: 'Find out why the host went down.',
      log,
    });
  }
}
