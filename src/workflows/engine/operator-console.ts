import { condition, defineSignal, defineUpdate, setCurrentDetails, setHandler, upsertMemo } from '@temporalio/workflow';
import { RefloatError } from '../../model/errors.js';
import { APPROVE_UPDATE, PAUSE_SIGNAL, RESUME_SIGNAL, type OperationState, type Plan } from '../../model/operation.js';
import { planAsMarkdown, plainText } from '../../model/plans/markdown.js';

/** What an operator sees of a running operation, and the messages that they can send it. */
export class OperatorConsole {
  plan?: Plan;
  private approved = false;
  private paused = false;

  constructor(private state: OperationState) {
    setHandler(defineSignal(PAUSE_SIGNAL), () => void (this.paused = true));
    setHandler(defineSignal(RESUME_SIGNAL), () => void (this.paused = false));
    setHandler(
      defineUpdate<string>(APPROVE_UPDATE),
      () => {
        this.approved = true;
        return `${state.operation} is approved`;
      },
      {
        validator: () => {
          if (this.state.waitingFor !== 'approval')
            throw new Error(`No plan is waiting: it is at "${this.state.phase}".`);
        },
      },
    );
  }

  show(change: Partial<OperationState>): void {
    this.state = { ...this.state, ...change };
    upsertMemo({ state: this.state });
    const { phase, waitingFor, startedBy } = this.state;
    const now = `**Now:** ${plainText(phase)}${waitingFor ? `, waiting for \`${waitingFor}\`` : ''}`;
    const parts = [`${now}. Started by ${plainText(startedBy)}.`, ...(this.plan ? [planAsMarkdown(this.plan)] : [])];
    setCurrentDetails(parts.join('\n\n'));
  }

  showPlan(plan: Plan): void {
    this.plan = plan;
    upsertMemo({ plan });
  }

  async awaitApproval(timeoutMs: number): Promise<void> {
    this.show({ phase: 'plan', waitingFor: 'approval' });
    const approved = await condition(() => this.approved, timeoutMs, { summary: 'wait for approval' }).finally(() =>
      this.show({ waitingFor: undefined }),
    );
    if (approved) return;
    throw new RefloatError({
      code: 'APPROVAL_LAPSED',
      message: `Nobody approved the plan within ${timeoutMs / 1000} s.`,
      remedy: 'Run it again for a fresh plan.',
    });
  }

  /** Runbooks call this only where waiting costs the cluster nothing. */
  async pauseIfAsked(): Promise<void> {
    if (!this.paused) return;
    this.show({ waitingFor: 'resume' });
    await condition(() => !this.paused).finally(() => this.show({ waitingFor: undefined }));
  }
}
