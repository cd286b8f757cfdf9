import { ApplicationFailure, Context } from '@temporalio/activity';
import { messageOf } from '../../model/errors.js';
import type { MonitorRequest } from '../../model/management/monitor.js';
import { hasStatus } from './api.js';
import { publishCluster } from './publish.js';
import type { Resources } from './resources.js';

/** With the health checks' share, less than a third of a worker's activity slots. */
const MOST_LOOKS_AT_ONCE = 10;
const HEARTBEAT_MS = 2000;

export interface ManagementActivities {
  /** Each attempt is one look, and fails: Temporal then waits out the interval, and writes no history. */
  keepPublishing: (request: MonitorRequest) => Promise<never>;
}

function lookAgain(message: string, soon = false): ApplicationFailure {
  const nextRetryDelay = soon ? 500 + Math.round(2000 * Math.random()) : undefined;
  return ApplicationFailure.create({ type: 'LookAgain', message, nextRetryDelay, category: 'BENIGN' });
}

export function managementActivities(resources: Resources): ManagementActivities {
  let running = 0;
  return {
    async keepPublishing(request) {
      if (!resources.isFresh) throw lookAgain('The Kubernetes API is out of reach.', true);
      if (running >= MOST_LOOKS_AT_ONCE) throw lookAgain('The worker is busy.', true);
      const context = Context.current();
      const beating = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
      running += 1;
      try {
        await publishCluster(resources, request);
      } catch (error) {
        // The first few may have lost a race with another writer. Later ones would only fail faster.
        throw lookAgain(
          messageOf(error),
          hasStatus(error, 0) || (hasStatus(error, 404, 409, 422) && context.info.attempt < 10),
        );
      } finally {
        running -= 1;
        clearInterval(beating);
      }
      throw lookAgain('The resources are up to date.');
    },
  };
}
