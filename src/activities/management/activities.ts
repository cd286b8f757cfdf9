import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { messageOf } from '../../model/errors.js';
import type { MonitorRequest } from '../../model/management/monitor.js';
import { hasStatus, isLostRace } from '../management-api/api.js';
import { publishCluster } from './publish.js';
import type { Resources } from './resources.js';

/** With the health checks' share, less than a third of a worker's activity slots. */
const MOST_LOOKS_AT_ONCE = 10;
const HEARTBEAT_MS = 2000;
/** A slower look goes on unawaited, and leaves its place to another cluster. */
const PATIENCE_MS = 20_000;
/** In a new monitor's first attempts, a lost race is tried again at once. */
const QUICK_ATTEMPTS = 8;

export interface ManagementActivities {
  /** Each attempt is one look, and fails: Temporal then waits out the interval, and writes no history. */
  keepPublishing: (request: MonitorRequest) => Promise<never>;
}

function lookAgain(message: string, soon = false): ApplicationFailure {
  const nextRetryDelay = soon ? 500 + Math.round(2000 * Math.random()) : undefined;
  return ApplicationFailure.create({ type: 'LookAgain', message, nextRetryDelay, category: 'BENIGN' });
}

export function managementActivities(resources: Resources): ManagementActivities {
  /** The resources with a look under way. Each has one at most, however often its monitor is replaced. */
  const looking = new Set<string>();
  let awaited = 0;
  return {
    async keepPublishing(request) {
      const { uid, namespace } = request.resource;
      if (!resources.isFresh(namespace)) throw lookAgain('The Kubernetes API is out of reach.', true);
      if (awaited >= MOST_LOOKS_AT_ONCE || looking.has(uid)) throw lookAgain('The worker is busy.', true);
      const context = Context.current();
      const beating = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
      const mayRepeat = context.info.attempt < QUICK_ATTEMPTS;
      looking.add(uid);
      awaited += 1;
      try {
        const look = publishCluster(resources, request, mayRepeat).finally(() => looking.delete(uid));
        await Promise.race([look, sleep(PATIENCE_MS, undefined, { ref: false })]);
      } catch (error) {
        throw lookAgain(messageOf(error), hasStatus(error, 0) || (mayRepeat && isLostRace(error)));
      } finally {
        awaited -= 1;
        clearInterval(beating);
      }
      throw lookAgain('It looks again after the interval.');
    },
  };
}
