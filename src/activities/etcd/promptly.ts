import { performance } from 'node:perf_hooks';
import { REQUEST_MS } from './connection.js';
import { isSilence } from './failures.js';

const PROMPT_MS = 3000;
/** A process that only waits for an answer is nearly idle. */
const BUSY_SHARE = 0.5;

/**
 * Gives a read a short deadline, so that a member that hangs holds nothing up. Silence proves nothing while this process
 * is too busy to listen, so it then asks once more, for longer.
 */
export async function promptly<T>(read: (deadlineMs: number) => Promise<T>): Promise<T> {
  const before = performance.eventLoopUtilization();
  try {
    return await read(PROMPT_MS);
  } catch (error) {
    if (!isSilence(error) || performance.eventLoopUtilization(before).utilization < BUSY_SHARE) throw error;
    return read(REQUEST_MS);
  }
}
