import { setTimeout as sleep } from 'node:timers/promises';
import { RefloatError } from '../../../model/errors.js';

/** An API server that has lost its etcd accepts a request, and never answers. */
export const API_WAIT_MS = 4000;

export function within<T>(work: Promise<T>, waitMs: number, what: string): Promise<T> {
  const late = sleep(waitMs, undefined, { ref: false }).then(() => {
    const message = `${what} gave no answer within ${waitMs / 1000} s.`;
    throw new RefloatError({ code: 'SNAPSHOT_UNREADABLE', message, remedy: 'Check the disk or server that holds it.' });
  });
  return Promise.race([work, late]);
}
