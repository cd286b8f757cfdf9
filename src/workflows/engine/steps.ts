import { ActivityCancellationType, scheduleActivity } from '@temporalio/workflow';
import type { Activities } from '../../activities/index.js';
import type { Limits, Timeouts } from '../../model/timeouts.js';
import { asRefloatError } from './failures.js';

/** Enough for a dropped connection, when a host that is really gone should not be waited for. */
export const BRIEF_PATIENCE_MS = 5000;
/** The activity keeps its own deadline, and explains it. Temporal's is for one that cannot. */
const DEADLINE_MARGIN_MS = 120_000;
const LOST_WORKER_RETRIES = { initialInterval: '200ms', maximumInterval: '5s', maximumAttempts: 100 } as const;

export interface StepOptions {
  host?: string;
  timeout?: keyof Timeouts;
  timeoutMs?: number;
  reconnectMs?: number;
}

/** For what an operation can do without, such as a store that may be on a hung mount. */
export const OPTIONAL: StepOptions = { timeoutMs: BRIEF_PATIENCE_MS, reconnectMs: 0 };

export type Actions = {
  [Name in keyof Activities]: (request: Parameters<Activities[Name]>[0]) => ReturnType<Activities[Name]>;
};

/** Calls activities with an operation's deadlines, and with the summary that the terminal and Temporal's UI show. */
export class Steps {
  /** Hosts that have used up their time to reconnect, and so cannot hold up the rollback for as long again. */
  private readonly outOfReach = new Set<string | undefined>();

  constructor(private readonly timeouts: Timeouts) {}

  /** A step with no title is bookkeeping, which the terminal does not show. */
  named(title: string | undefined, options: StepOptions = {}): Actions {
    return new Proxy({} as Actions, {
      get: (_, name: string) => (request: unknown) => this.call(name, request, title, options),
    });
  }

  private async call(
    name: string,
    request: unknown,
    title: string | undefined,
    options: StepOptions,
  ): Promise<unknown> {
    const { host, timeout = 'step' } = options;
    const patience = this.outOfReach.has(host) ? BRIEF_PATIENCE_MS : this.timeouts.reconnect;
    const limits: Limits = {
      host,
      timeout,
      timeoutMs: options.timeoutMs ?? this.timeouts[timeout],
      reconnectMs: options.reconnectMs ?? patience,
    };
    try {
      const result = await scheduleActivity(name, [request, limits], {
        summary: title === undefined || host === undefined ? title : `${host}: ${title}`,
        startToCloseTimeout: limits.timeoutMs + DEADLINE_MARGIN_MS,
        heartbeatTimeout: this.timeouts.heartbeat,
        retry: LOST_WORKER_RETRIES,
        // Whatever still runs on a host is ended there, by the Planner's halt.
        cancellationType: ActivityCancellationType.TRY_CANCEL,
      });
      this.outOfReach.delete(host);
      return result;
    } catch (failure) {
      const error = asRefloatError(failure);
      if (error.transient && host !== undefined && options.reconnectMs === undefined) this.outOfReach.add(host);
      throw error;
    }
  }
}
