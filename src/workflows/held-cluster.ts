import { refuseIfAny, type Finding } from '../model/errors.js';
import type { Instruction, Step, Wave } from '../model/instruction.js';
import { withOutcome, type ClusterRecord, type Lineup } from '../model/record.js';
import type { Situation } from '../model/situation.js';
import { serversOf, type Member, type Server } from '../model/survey.js';
import { allOf, failuresOf } from './engine/failures.js';
import type { ChangeKind, Operation } from './engine/operation.js';
import { Planner } from './planner.js';
import { writeRecordCopy } from './steps/record-copy.js';

/** The hosts whose permits an operation holds, with the undo of everything that it has begun on them. */
export class HeldCluster {
  /** In the order of their steps. */
  readonly undoWaves: Wave[] = [];
  /** Some host has been given a token that outranks its own settings. */
  keepsToken = false;
  private readonly planners = new Map<string, Planner>();

  constructor(
    readonly operation: Operation<ChangeKind>,
    /** As last seen, and with the record as last written. */
    public situation: Situation & { record: ClusterRecord },
  ) {}

  get members(): Member[] {
    return this.situation.members;
  }

  get servers(): Server[] {
    return serversOf(this.situation);
  }

  get record(): ClusterRecord {
    return this.situation.record;
  }

  planner(host: string): Planner {
    const planner = this.planners.get(host) ?? new Planner(this.operation, host);
    this.planners.set(host, planner);
    return planner;
  }

  /** Records each wave's undo before the wave runs. */
  async run(...waves: Wave[]): Promise<void> {
    for (const wave of waves) {
      this.recordUndo(wave.flatMap(({ host, undo }) => (undo ? [{ host, instruction: undo }] : [])));
      await allOf(wave.map(({ host, instruction }) => this.planner(host).apply(instruction)));
    }
  }

  recordUndo(steps: Step[]): void {
    if (steps.length > 0) this.undoWaves.push(steps);
  }

  /** What has been done so far stays, whatever fails later. */
  forgetUndos(): void {
    this.undoWaves.length = 0;
  }

  async applyEach<One extends Server>(servers: One[], instructions: (server: One) => Instruction[]): Promise<void> {
    await allOf(servers.map((server) => this.planner(server.host).apply(...instructions(server))));
  }

  /** For work that goes on without the hosts that fail. */
  async attemptEach<One extends Server>(
    servers: One[],
    work: (planner: Planner, server: One) => Promise<void>,
  ): Promise<Finding[]> {
    const each = servers.map(async (server) => {
      const failures = await failuresOf(work(this.planner(server.host), server));
      return failures.map((finding) => ({ ...finding, host: server.host }));
    });
    return (await Promise.all(each)).flat();
  }

  /** Writes the record to the hosts and then, if all took it, to the store, which may be out of order. */
  async attemptRecord(changed: ClusterRecord, servers = this.servers): Promise<Finding[]> {
    const record = { ...changed, generation: this.record.generation + 1 };
    this.situation = { ...this.situation, record };
    const failures = await this.attemptEach(servers, (planner) => planner.writeRecord(record));
    if (failures.length === 0) await writeRecordCopy(this.operation, record);
    return failures;
  }

  async writeRecord(changed: ClusterRecord): Promise<void> {
    refuseIfAny(await this.attemptRecord(changed));
  }

  /** The next write of the record takes it to the hosts. */
  learnOutcome(learned: Partial<Lineup>): void {
    this.situation = { ...this.situation, record: withOutcome(this.record, this.operation.id, learned) };
  }

  get canRollBack(): boolean {
    return this.operation.failure.outcome === 'failed';
  }

  /** From here on a failure is left as it is, for a person. */
  passPointOfNoReturn(summary: string): void {
    this.operation.failure = { outcome: 'stopped', summary };
  }
}
