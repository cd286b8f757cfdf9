import { setTimeout as sleep } from 'node:timers/promises';
import { notReady, type Wanted } from '../../model/checks/verdict.js';
import type { Watched } from '../../model/contact.js';
import { RefloatError, refuseIfAny } from '../../model/errors.js';
import { watchMembers } from '../members/watch.js';
import type { SshPool } from '../ssh/pool.js';

const POLL_MS = 250;
/** One lapse may be an election, a dropped connection or a reboot. Each begins the count anew. */
const LAPSES_FORGIVEN = 2;

export interface SteadyRequest {
  member: Watched;
  wanted: Wanted;
  forMs: number;
  /** How long it may take to be ready again after a lapse. */
  waitMs: number;
}

/** Returns once the member has been healthy for `forMs` on end. */
export async function holdSteady(pool: SshPool, request: SteadyRequest, signal: AbortSignal): Promise<void> {
  const { member, wanted, forMs, waitMs } = request;
  for (let lapses = 0, since = Date.now(); ;) {
    const [seen] = await watchMembers(pool, [member], wanted, 0, signal);
    if (seen?.state === 'ready') {
      const left = since + forMs - Date.now();
      if (left <= 0) return;
      await sleep(Math.min(left, POLL_MS), undefined, { signal });
    } else if (++lapses > LAPSES_FORGIVEN) {
      throw new RefloatError({
        code: 'MEMBER_UNSTEADY',
        host: seen?.host,
        message: `etcd did not stay healthy for ${forMs / 1000} s, in ${lapses} tries: ${seen?.problem}.`,
        remedy: 'Mend what its log complains of.',
        log: seen?.log,
      });
    } else {
      refuseIfAny(notReady(await watchMembers(pool, [member], wanted, waitMs, signal)));
      since = Date.now();
    }
  }
}
