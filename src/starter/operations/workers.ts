import type { Client } from '@temporalio/client';
import { isPolled } from '../../activities/temporal/pollers.js';
import { isPrivateQueue, runnerIdentity, runnerSeat } from '../runner/registry.js';

/** Who serves an operation: this machine's runner, another machine's, shared workers, or nobody. */
export type Served = 'runner' | 'remote runner' | 'workers' | 'no runner' | 'no workers';

export async function whoServes(client: Client, taskQueue: string): Promise<Served> {
  const isPrivate = isPrivateQueue(taskQueue);
  if (isPrivate && runnerSeat(taskQueue).holder()) return 'runner';
  const isServed = await isPolled(client, taskQueue, runnerIdentity());
  if (isPrivate) return isServed ? 'remote runner' : 'no runner';
  return isServed ? 'workers' : 'no workers';
}
