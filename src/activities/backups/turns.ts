import { setTimeout as sleep } from 'node:timers/promises';
import { bulkhead } from 'cockatiel';
import type { Call } from '../temporal/durable.js';

/** Each stream holds buffers, and they all share one thread, so more at once would end no sooner. */
const STREAMS_AT_ONCE = 8;
/** Streams that hang on their store must not cost other clusters their backups. */
const LONGEST_WAIT_MS = 300_000;

/** Lets a worker's backups through a few at a time, in order. */
export class Turns {
  private readonly places;

  constructor(atOnce = STREAMS_AT_ONCE) {
    this.places = bulkhead(atOnce, Infinity);
  }

  /** Goes out of turn before the wait has used up much of the step's time. */
  async take<T>({ signal, limits }: Pick<Call, 'signal' | 'limits'>, work: () => Promise<T>): Promise<T> {
    const ended = new AbortController();
    const until = AbortSignal.any([signal, ended.signal]);
    // Work that is stuck in a hung disk never ends, so its place is freed by the signal.
    const left = new Promise<void>((leave) => until.addEventListener('abort', () => leave()));
    try {
      signal.throwIfAborted();
      await Promise.race([
        new Promise<void>((enter) => void this.places.execute(() => (enter(), left))),
        sleep(Math.min(LONGEST_WAIT_MS, limits.timeoutMs / 4), undefined, { signal: until }),
      ]);
      return await work();
    } finally {
      ended.abort();
    }
  }
}
