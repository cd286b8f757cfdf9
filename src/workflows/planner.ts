import type { Instruction } from '../model/instruction.js';
import type { Seat, UploadSeat } from '../model/permit.js';
import type { ClusterRecord } from '../model/record.js';
import { hasCode } from './engine/failures.js';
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
      const output = await this.runThroughReboots(instruction);
      if (output !== undefined) this.outputs[instruction.name] = output;
    }
  }

  /** What the instructions with `saveOutput` printed, by name. */
  output(): Record<string, string> {
    return { ...this.outputs };
  }

  upload(to: string): UploadSeat {
    return { ...this.numbered(), to };
  }

  /** For an activity that chooses its own files to upload. */
  numbered(): Omit<UploadSeat, 'to'> {
    return { ...this.seat, number: this.nextNumber++ };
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

  private async runThroughReboots(instruction: Instruction): Promise<string | undefined> {
    for (let reboots = 0; ; reboots++) {
      try {
        return await this.run(instruction, instruction.name + (reboots > 0 ? ' (inspect the host, and finish)' : ''));
      } catch (error) {
        if (!hasCode(error, 'STEP_INTERRUPTED') || !instruction.resumable || reboots === MOST_REBOOTS_IN_ONE_STEP)
          throw error;
      }
    }
  }

  private run(instruction: Instruction, title: string): Promise<string | undefined> {
    const words = instruction.name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
    const key = [String(this.nextNumber++).padStart(3, '0'), ...words].join('-').slice(0, 60);
    this.lastKey = key;
    return this.operation.step(title, { host: this.host }).runStep({ ...this.seat, key, instruction });
  }
}
