import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `predicate` gives something truthy, and returns that. A throw counts as "not yet". */
export async function until(predicate, { timeout = 30_000, interval = 50, what = String(predicate) } = {}) {
  const deadline = Date.now() + timeout;
  for (;;) {
    let cause;
    try {
      const result = await predicate();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) {
      throw new Error(`Waited ${timeout} ms for ${what}${cause ? `: ${cause.message}` : ''}`, { cause });
    }
    await sleep(interval);
  }
}
