import { setTimeout as sleep } from 'node:timers/promises';
import { RefloatError } from '../model/errors.js';

/** An attempt that lasted this long got through, so the trouble that ended it is new. */
const PROGRESS_MS = 30_000;

export function isTransient(error: unknown): boolean {
  return error instanceof RefloatError && error.transient;
}

/** Repeats `attempt` through transient errors, until they have gone on for `patienceMs`. */
export async function persist<T>(attempt: () => Promise<T>, patienceMs: number, signal?: AbortSignal): Promise<T> {
  let troubleSince: number | undefined;
  for (let pause = 100; ; pause = Math.min(2 * pause, 1000)) {
    const began = Date.now();
    try {
      return await attempt();
    } catch (error) {
      if (!isTransient(error)) throw error;
      troubleSince = Date.now() - began > PROGRESS_MS ? Date.now() : (troubleSince ?? began);
      if (Date.now() - troubleSince >= patienceMs) throw error;
    }
    await sleep(pause, undefined, { signal });
  }
}

const POLL_MS = { first: 100, last: 2000 };

/** Asks until `lackOf` has no complaint, or the time is up. Gives the last complaint. */
export async function lackAfter(
  waitMs: number,
  signal: AbortSignal,
  lackOf: () => Promise<string | undefined>,
): Promise<string | undefined> {
  for (const began = Date.now(); ;) {
    const lack = await lackOf();
    const waitedMs = Date.now() - began;
    if (lack === undefined || waitedMs >= waitMs) return lack;
    await sleep(Math.min(POLL_MS.first + waitedMs / 50, POLL_MS.last), undefined, { signal });
  }
}
