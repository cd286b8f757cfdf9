import { workflowInfo } from '@temporalio/workflow';
import type { Distribution } from '../../distributions/distribution.js';
import { distributionOf } from '../../distributions/index.js';
import type { Contact } from '../../model/contact.js';
import { targetOf, usersOf } from '../../model/documents/selection.js';
import type { ClientEndpoint } from '../../model/member.js';
import type { OperationKind, OptionsOf, Outcome, Plan, Report } from '../../model/operation.js';
import type { Permit, Seat } from '../../model/permit.js';
import type { Document, Host } from '../../model/resources.js';
import { unknownHost, type WorkerFacts } from '../../model/situation.js';
import { membersOnly, type PooledTarget } from '../../model/spares.js';
import type { Member, Survey } from '../../model/survey.js';
import type { Timeouts } from '../../model/timeouts.js';
import type { OperatorConsole } from './operator-console.js';
import type { Actions, StepOptions, Steps } from './steps.js';

/** What a runbook that succeeded has to say. */
export type Conclusion = Pick<Report, 'summary'> & Partial<Pick<Report, 'outcome' | 'code' | 'hosts' | 'result'>>;

export const PLANNED: Conclusion = { outcome: 'planned', summary: 'This was a dry run. Nothing was changed.' };

export interface OperationParts<Kind extends OperationKind> {
  id: string;
  kind: Kind;
  startedBy: string;
  documents: Document[];
  target: PooledTarget;
  options: OptionsOf<Kind>;
  timeouts: Timeouts;
  worker: WorkerFacts;
  steps: Steps;
  operator: OperatorConsole;
}

type KindWith<Option extends string> = {
  [Kind in OperationKind]: Option extends keyof OptionsOf<Kind> ? Kind : never;
}[OperationKind];

/** The operations that show a plan. */
type PlannedKind = KindWith<'dryRun'> & KindWith<'yes'>;

/** Those of them that also take permits. */
export type ChangeKind = KindWith<'takeOver'>;

/** One run of a runbook: its checked input, and what it would report if it ended now. */
export class Operation<Kind extends OperationKind = OperationKind> {
  readonly id: string;
  readonly kind: Kind;
  readonly target: PooledTarget;
  readonly options: OptionsOf<Kind>;
  readonly timeouts: Timeouts;
  readonly worker: WorkerFacts;
  readonly distribution: Distribution;
  /** The target as the file gives it, spares and all. */
  readonly asWritten: PooledTarget;

  /** What a failure would mean at this point. */
  failure: { outcome: Exclude<Outcome, 'done' | 'planned'>; summary: string } = {
    outcome: 'refused',
    summary: 'Nothing was changed.',
  };
  hosts: Report['hosts'];
  readonly next: string[] = [];

  constructor(private readonly parts: OperationParts<Kind>) {
    this.id = parts.id;
    this.kind = parts.kind;
    this.asWritten = parts.target;
    this.target = { ...parts.target };
    this.options = parts.options;
    this.timeouts = parts.timeouts;
    this.worker = parts.worker;
    this.distribution = distributionOf(parts.target.layout);
    this.hosts = parts.target.hosts.map(({ metadata }) => ({ host: metadata.name, state: 'untouched' }));
  }

  /** As they were given, once checked. */
  get documents(): Document[] {
    return this.parts.documents;
  }

  /** From here on the target is the members' hosts alone, also for whoever holds it already. */
  narrowTo(survey: Survey): void {
    Object.assign(this.target, membersOnly(this.asWritten, survey));
    this.hosts = this.target.hosts.map(({ metadata }) => ({ host: metadata.name, state: 'untouched' }));
  }

  /** After the members have changed, the next survey finds them afresh. */
  widen(): void {
    Object.assign(this.target, this.asWritten);
  }

  step(title: string, options?: StepOptions): Actions {
    return this.parts.steps.named(title, options);
  }

  quietly(options?: StepOptions): Actions {
    return this.parts.steps.named(undefined, options);
  }

  phase(phase: string): void {
    this.parts.operator.show({ phase });
  }

  pauseIfAsked(): Promise<void> {
    return this.parts.operator.pauseIfAsked();
  }

  /** Shows the plan, and waits for a person unless they agreed beforehand. False for a dry run. */
  async agree(this: Operation<PlannedKind>, plan: Plan): Promise<boolean> {
    this.parts.operator.showPlan(plan);
    if (this.options.dryRun) return false;
    if (!this.options.yes) await this.parts.operator.awaitApproval(this.timeouts.approval);
    await this.pauseIfAsked();
    return true;
  }

  permit(): Permit {
    const { workflowId, runId, startTime } = workflowInfo();
    const { startedBy } = this.parts;
    return { version: 1, operation: this.id, startedBy, startedAt: startTime.toISOString(), workflowId, runId };
  }

  seat(name: string): Seat {
    const { hosts } = this.target;
    const { asWritten, documents } = this;
    const named = (among: Host[]): Host | undefined => among.find(({ metadata }) => metadata.name === name);
    const host =
      named([...hosts, ...asWritten.hosts, ...(asWritten.pool?.unselected ?? []), ...asWritten.workers]) ??
      named(usersOf(asWritten.cluster, documents).flatMap((user) => targetOf(user, documents).hosts));
    if (host !== undefined) return { operation: this.id, host };
    throw unknownHost(
      name,
      hosts.map(({ metadata }) => metadata.name),
    );
  }

  contact({ host, settings }: Member, endpoint: ClientEndpoint = settings.client): Contact {
    return { ...this.seat(host), endpoint, client: this.target.client };
  }
}
