import { WorkflowNotFoundError, WorkflowUpdateFailedError } from '@temporalio/client';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Finding, sentenceOf } from '../../../model/errors.js';
import { APPROVE_UPDATE, type Report } from '../../../model/operation.js';
import { type HistoryEvent, isClosing, tailHistory } from '../../operations/history.js';
import { idOf, type Operation } from '../../operations/operation.js';
import { reportOf, reportOn } from '../../operations/reports.js';
import { type Change, Timeline } from '../../operations/timeline.js';
import { whoServes } from '../../operations/workers.js';
import { lastLines } from '../../processes/folders.js';
import { isPrivateQueue, runnerLog } from '../../runner/registry.js';
import { throughOutages } from '../../temporal/client.js';
import { declined, isInteractive } from '../prompt.js';
import { isLiveTerminal } from '../views/progress.js';
import { renderPlan } from '../views/report.js';
import { neglectHint, opsCommand } from './hints.js';
import { Screen } from './screen.js';
import type { Session } from './session.js';

export interface FollowOptions {
  /** What to do when the plan waits for approval. */
  approval: 'give' | 'ask' | 'wait' | 'leave' | 'ignore';
  /** When to leave the operation running, instead of waiting for its end. */
  detachWhen?: 'begun' | 'approved';
  /** The report will show the plan. */
  hidePlan?: boolean;
}

/** The command's report, or else the operation as it was left running. */
export type Ending = { report: Report } | { left: Operation };

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const WORKER_LOOK_INTERVAL_MS = 500;

/** Stays with an operation: shows its progress, sees to its approval, and answers signals. */
export function follow(session: Session, operation: Operation, options: FollowOptions): Promise<Ending> {
  return new Follower(session, { ...operation }, options).run();
}

class Follower {
  private readonly timeline = new Timeline();
  private readonly screen = new Screen();
  private readonly over = new AbortController();
  private readonly handle;
  private question = new AbortController();
  private approval: 'unseen' | 'seen' | 'asking' | 'declined' = 'unseen';
  private isTemporalDown = false;
  private end: (ending: Ending) => void = () => undefined;

  constructor(
    private readonly session: Session,
    private readonly operation: Operation,
    private readonly options: FollowOptions,
  ) {
    this.handle = session.client.workflow.getHandle(operation.workflowId, operation.runId);
  }

  async run(): Promise<Ending> {
    const ending = new Promise<Ending>((resolve) => (this.end = resolve));
    const onSignal = (signal: NodeJS.Signals): void => this.meanwhile(() => this.answerSignal(signal));
    for (const signal of SIGNALS) process.on(signal, onSignal);
    this.meanwhile(() => this.readHistory());
    this.meanwhile(() => this.readHeartbeats());
    this.meanwhile(() => this.watchWorkers());
    await ending;
    this.question.abort();
    this.over.abort();
    this.screen.close();
    for (const signal of SIGNALS) process.off(signal, onSignal);
    return ending;
  }

  /** Runs a task until following ends. Its failure must not pass for a refusal, since the operation is under way. */
  private meanwhile(task: () => Promise<void>): void {
    task().catch((error: unknown) =>
      this.stop('Refloat lost sight of the operation, which may still be running.', {
        code: 'OPERATION_UNWATCHED',
        message: `Following it failed: ${sentenceOf(error)}`,
        remedy: `Look again with ${this.command('watch')}.`,
      }),
    );
  }

  private async readHistory(): Promise<void> {
    const { connection, options } = this.session.client;
    const onOutage = (): void => this.noticeOutage();
    let last: HistoryEvent = {};
    for await (const events of tailHistory(connection, options.namespace, this.operation, { onOutage })) {
      this.isTemporalDown = false;
      last = events.at(-1) ?? last;
      for (const change of this.timeline.read(events)) this.take(change);
      if (isLiveTerminal()) this.showRunning();
      if (!isClosing(last)) this.meanwhile(() => this.reactToState());
    }
    const report = reportOf(this.operation, last);
    this.screen.say('');
    this.end({ report: this.approval === 'declined' ? asDeclined(report) : report });
  }

  private take(change: Change): void {
    const { screen, operation } = this;
    switch (change.type) {
      case 'started':
      case 'ended':
        return screen.show((progress) => progress[change.type](change.step));
      case 'plan':
        operation.plan = change.plan;
        return this.options.hidePlan ? undefined : screen.say(`\n${renderPlan(change.plan)}\n`);
      case 'state':
        if (!operation.state) screen.say(`Operation ${change.state.operation}`);
        if (change.state.waitingFor === 'resume') screen.say(`Paused until ${this.command('resume')}.`);
        operation.state = change.state;
        return;
      case 'stuck':
        return screen.say(`The workflow cannot go on with this version of Refloat: ${change.reason}`);
    }
  }

  private async reactToState(): Promise<void> {
    const { state } = this.operation;
    const { detachWhen } = this.options;
    if (!state) return;
    if (state.waitingFor === 'approval') return this.approval === 'unseen' ? this.seeToApproval() : undefined;
    // Someone else has decided.
    if (this.approval === 'asking') this.question.abort();
    if (detachWhen === 'begun' || (detachWhen === 'approved' && this.approval === 'seen')) {
      this.end({ left: this.operation });
    }
  }

  private async seeToApproval(): Promise<void> {
    const { approval } = this.options;
    this.approval = 'seen';
    if (approval === 'ignore') return;
    if (approval === 'leave') return this.end({ left: this.operation });
    if (approval === 'wait') return this.screen.say(`The plan waits for ${this.command('approve')}.`);
    if (approval === 'ask') {
      this.approval = 'asking';
      const { answer, isWithdrawn } = await this.ask('Go ahead? [y/N]');
      this.approval = 'seen';
      if (isWithdrawn) return;
      if (!/^y(es)?$/.test(answer ?? '')) {
        this.approval = 'declined';
        return this.send(() => this.handle.cancel());
      }
    }
    await this.send(() => this.handle.executeUpdate(APPROVE_UPDATE));
  }

  private async answerSignal(signal: NodeJS.Signals): Promise<void> {
    if (signal === 'SIGINT' && isInteractive() && !this.screen.isAsking) {
      const question = 'Detach and leave it running (d), cancel it (c), or keep watching (Enter)?';
      const { answer = 'd', isWithdrawn } = await this.ask(question);
      if (isWithdrawn || !/^[cd]/.test(answer)) return;
      if (answer.startsWith('c')) {
        await this.send(() => this.handle.cancel());
        return this.screen.say('Cancelling. What can be rolled back will be.');
      }
    }
    this.stop('Detached.', {
      code: 'OPERATION_DETACHED',
      message: `Operation ${idOf(this.operation)} goes on without this command.`,
      remedy: `Come back with ${this.command('watch')}, or stop it with ${this.command('cancel')}.`,
    });
  }

  private async readHeartbeats(): Promise<void> {
    for (;;) {
      await sleep(this.screen.intervalMs, undefined, { signal: this.over.signal });
      // A step's first heartbeat takes a second to arrive.
      if (this.timeline.running.some(({ startedAt }) => Date.now() - startedAt > 1000)) {
        this.timeline.readPending(await throughOutages(() => this.handle.describe()));
      }
      this.showRunning();
    }
  }

  private async watchWorkers(): Promise<void> {
    const { session, operation } = this;
    const look = (): ReturnType<typeof whoServes> =>
      throughOutages(() => whoServes(session.client, operation.taskQueue));
    if (!isPrivateQueue(operation.taskQueue)) {
      const hint = neglectHint(session, operation, await look());
      if (hint) this.screen.say(hint);
      if (hint && this.options.detachWhen) this.end({ left: operation });
      return;
    }
    while ((await look()) !== 'no runner')
      await sleep(WORKER_LOOK_INTERVAL_MS, undefined, { signal: this.over.signal });
    // A runner also ends when its workflow does.
    if ((await throughOutages(() => this.handle.describe())).status.name !== 'RUNNING') return;
    const log = runnerLog(operation.workflowId);
    this.stop('The operation is unfinished, and nothing is working on it.', {
      code: 'RUNNER_DIED',
      message: `The runner of operation ${idOf(operation)} has died. Its log is ${log}.`,
      remedy: `Run ${this.command('resume')} to carry on, or ${this.command('cancel')} to stop it.`,
      log: lastLines(log),
    });
  }

  /** A message that comes too late is no error: the history says what happened instead. */
  private async send(message: () => Promise<unknown>): Promise<void> {
    await throughOutages(message).catch((error: unknown) => {
      if (!(error instanceof WorkflowUpdateFailedError || error instanceof WorkflowNotFoundError)) throw error;
    });
  }

  private async ask(question: string): Promise<{ answer?: string; isWithdrawn: boolean }> {
    if (this.screen.isAsking) {
      this.question.abort();
      await sleep(0);
    }
    const { signal } = (this.question = new AbortController());
    return { answer: await this.screen.ask(question, signal), isWithdrawn: signal.aborted };
  }

  private showRunning(): void {
    if (!this.screen.isAsking) this.screen.show((progress) => progress.running(this.timeline.running));
  }

  private noticeOutage(): void {
    if (!this.isTemporalDown) this.screen.say('Temporal is not answering. The operation carries on when it is back.');
    this.isTemporalDown = true;
  }

  private stop(summary: string, finding: Finding): void {
    this.end({ report: reportOn(this.operation, 'stopped', summary, finding) });
  }

  private command(verb: string): string {
    return opsCommand(this.session, verb, this.operation);
  }
}

function asDeclined(report: Report): Report {
  if (report.outcome !== 'refused' && report.outcome !== 'failed') return report;
  return { ...report, outcome: 'refused', code: 'DECLINED', findings: declined().findings };
}
