import type { Client } from '@temporalio/client';

/** A living worker polls at least once a minute, and Temporal goes on listing a dead one for five. */
const POLL_SILENCE_LIMIT_MS = 75_000;

/** Whether a worker serves the queue, besides the one whose identity is `except`. */
export async function isPolled(client: Client, taskQueue: string, except?: string): Promise<boolean> {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: taskQueue },
  });
  return pollers.some(
    ({ identity, lastAccessTime }) =>
      identity !== except && Date.now() - Number(lastAccessTime?.seconds) * 1000 < POLL_SILENCE_LIMIT_MS,
  );
}
