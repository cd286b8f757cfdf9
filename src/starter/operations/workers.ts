import type { Client } from '@temporalio/client';
import { isPrivateQueue, runnerIdentity, runnerSeat } from '../runner/registry.js';

/** Who serves an operation: this machine's runner, another machine's, shared workers, or nobody. */
export type Served = 'runner' | 'remote runner' | 'workers' | 'no runner' | 'no workers';

/** A living worker polls at least once a minute, and Temporal goes on listing a dead one for five. */
const POLL_SILENCE_LIMIT_MS = 75_000;

export async function whoServes(client: Client, taskQueue: string): Promise<Served> {
  const isPrivate = isPrivateQueue(taskQueue);
  if (isPrivate && runnerSeat(taskQueue).holder()) return 'runner';
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: taskQueue },
  });
  const isPolled = pollers.some(
    ({ identity, lastAccessTime }) =>
      identity !== runnerIdentity() && Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLL_SILENCE_LIMIT_MS,
  );
  if (isPrivate) return isPolled ? 'remote runner' : 'no runner';
  return isPolled ? 'workers' : 'no workers';
}
