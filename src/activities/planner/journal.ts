import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { RefloatError } from '../../model/errors.js';
import type { Instruction, StepResult } from '../../model/instruction.js';
import { busyFinding, type Permit } from '../../model/permit.js';
import type { ClusterRecord } from '../../model/record.js';
import { scriptText } from '../local/scripts.js';
import type { HostShell } from '../ssh/shell.js';
import { parseHostState, type HostState } from './host-state.js';
import { instructionScript, lastLines } from './instruction-script.js';

const FENCED = 75;
const BUSY = 76;
const LAUNCH_TRIES = 50;

const whole = (text: string): string => `${text}#end`;

/** One operation's access to one host's permit, record and journal. Every method is safe to repeat. */
export class Journal {
  constructor(
    private readonly shell: HostShell,
    private readonly stateDir: string,
    private readonly operation: string,
    private readonly signal?: AbortSignal,
  ) {}

  async show(): Promise<HostState> {
    return this.parse(await this.call('show'));
  }

  /** `earlier` are the operations that may be taken over. They are fenced for good, and their running steps end. */
  async permit(permit: Permit, earlier: string[]): Promise<void> {
    await this.call('permit', earlier, whole(`${JSON.stringify(permit)}\n${scriptText('activities/planner/step.sh')}`));
  }

  /** Throws unless the operation still holds the permit. */
  async confirm(): Promise<void> {
    await this.call('confirm');
  }

  async revoke(): Promise<void> {
    await this.call('revoke');
  }

  /** Ends running steps, and refuses from now on any step numbered below `floor`. */
  async halt(floor: number): Promise<void> {
    await this.call('halt', [String(floor)]);
  }

  /** Runs the step, or attaches to it. `key` begins with its number and a dash. */
  async run(key: string, instruction: Instruction): Promise<StepResult> {
    const script = whole(instructionScript(instruction));
    for (let launches = 0; launches < LAUNCH_TRIES;) {
      const result = this.parseStep(
        await this.call('step', [key, instruction.background ? 'simple' : 'oneshot'], script),
      );
      if (result === undefined) launches += 1;
      else if (result.state !== 'running' || instruction.background) return result;
      await sleep(100, undefined, { signal: this.signal });
    }
    throw this.failure(`Step ${key} could not be launched.`);
  }

  async report(key: string): Promise<StepResult | undefined> {
    return this.parseStep(await this.call('report', [key]));
  }

  async upload(number: number, path: string, bytes: number, mode: '600' | '700', content: Readable): Promise<void> {
    await this.call('upload', [String(number), path, String(bytes), mode], content).finally(() => content.destroy());
  }

  async writeRecord(record: ClusterRecord): Promise<void> {
    await this.call('record', [], whole(JSON.stringify(record)));
  }

  /** Offers a host its first record, and returns what it then has. */
  async seedRecord(record: ClusterRecord): Promise<HostState> {
    return this.parse(await this.call('seed', [], whole(JSON.stringify(record))));
  }

  private async call(verb: string, args: string[] = [], stdin?: Readable | string): Promise<string> {
    const { code, stdout, stderr } = await this.shell.run(scriptText('activities/planner/journal.sh'), {
      args: [verb, this.stateDir, this.operation, ...args],
      stdin,
      signal: this.signal,
    });
    if (code === 0) return stdout;
    if (code === FENCED) throw this.fenced();
    const holder = code === BUSY ? this.parse(stdout).permit : undefined;
    if (holder !== undefined) throw new RefloatError(busyFinding(this.shell.host, holder, 'unknown'));
    // A signal, as from a host that is shutting down, leaves the outcome unknown.
    throw this.failure(`Refloat's ${verb} under ${this.stateDir} failed.`, lastLines(stderr), code > 128);
  }

  private parse(output: string): HostState {
    return parseHostState(output, this.stateDir, this.shell.host);
  }

  /** Nothing when the step has not begun. */
  private parseStep(report: string): StepResult | undefined {
    const [, state, code, output = ''] = /^(\w+) ?(\d*)\n([^]*?)\n?$/.exec(report) ?? [];
    if (state === 'halted') throw this.failure('The step came after its operation had halted, and was not run.');
    if (state === 'exited') return { state, code: Number(code), output };
    return state === 'running' || state === 'interrupted' ? { state, output } : undefined;
  }

  private fenced(): RefloatError {
    return new RefloatError({
      code: 'PERMIT_LOST',
      host: this.shell.host,
      message: `${this.operation} no longer holds this host, which refuses its steps.`,
      remedy: 'Another operation has probably taken over. Run `refloat status` to see how the cluster stands.',
    });
  }

  private failure(message: string, log?: string[], transient = false): RefloatError {
    const remedy = "Check the host's disk space and permissions.";
    return new RefloatError({ code: 'JOURNAL_FAILED', host: this.shell.host, message, remedy, log }, { transient });
  }
}
