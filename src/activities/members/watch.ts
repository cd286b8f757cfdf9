import { setTimeout as sleep } from 'node:timers/promises';
import { whatIsLacking, type Observation, type Wanted } from '../../model/checks/verdict.js';
import type { Watched } from '../../model/contact.js';
import { says } from '../etcd/failures.js';
import { isEtcdDown } from '../hosts/survey.js';
import { isTransient } from '../patience.js';
import { journalOf } from '../planner/activities.js';
import { lastLines, runReadOnly } from '../planner/instruction-script.js';
import type { SshPool } from '../ssh/pool.js';
import { reach } from './reach.js';

const POLL_MS = 200;
const PULSE_MS = 2500;
/** One missed pulse may only be the pause before systemd starts it again. */
const MISSES_UNTIL_STOPPED = 2;

async function observe(pool: SshPool, watched: Watched, wanted: Wanted): Promise<Observation> {
  const host = watched.host.metadata.name;
  try {
    const status = await reach(pool, watched, (member) => member.status());
    const problem = whatIsLacking(status, wanted);
    return { host, state: problem === undefined ? 'ready' : 'waiting', status, problem };
  } catch (error) {
    if (!isTransient(error)) throw error;
    if (says(error, 'it is a learner'))
      return { host, state: 'waiting', problem: 'as a learner it has taken no login' };
    return { host, state: 'waiting', problem: isEtcdDown(error) ? 'it does not answer' : 'its host is out of reach' };
  }
}

/** Nothing while the host is out of reach. */
async function takePulse(pool: SshPool, watched: Watched): Promise<{ running: boolean; log: string[] } | undefined> {
  const journal = journalOf(pool, watched);
  try {
    await journal.confirm();
    if ('stepKey' in watched.pulse) {
      const step = await journal.report(watched.pulse.stepKey);
      return { running: step?.state === 'running', log: lastLines(step?.output ?? '') };
    }
    const { code, stdout } = await runReadOnly(pool.shell(watched.host), watched.pulse.instruction);
    return { running: code === 0, log: lastLines(stdout) };
  } catch (error) {
    if (isTransient(error)) return undefined;
    throw error;
  }
}

/** Waits until every member is ready, one has stopped, or `waitMs` has passed, and says how each then stands. */
export async function watchMembers(
  pool: SshPool,
  members: Watched[],
  wanted: Wanted,
  waitMs: number,
  signal: AbortSignal,
): Promise<Observation[]> {
  let deadline = Date.now() + waitMs;

  async function watch(watched: Watched): Promise<Observation> {
    let nextPulse = Date.now() + PULSE_MS;
    let misses = 0;
    for (;;) {
      const seen = await observe(pool, watched, wanted);
      if (seen.state === 'ready') return seen;
      if (Date.now() >= Math.min(nextPulse, deadline)) {
        const pulse = await takePulse(pool, watched);
        misses = pulse?.running === false ? misses + 1 : 0;
        if (misses >= MISSES_UNTIL_STOPPED) return { ...seen, state: 'stopped', log: pulse?.log };
        if (Date.now() >= deadline) return { ...seen, log: pulse?.log };
        nextPulse = Date.now() + (misses > 0 ? PULSE_MS / 2 : PULSE_MS);
      }
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  return Promise.all(
    members.map(async (watched) => {
      let seen: Observation | undefined;
      try {
        return (seen = await watch(watched));
      } finally {
        // The others may be waiting for this one, in vain.
        if (seen?.state !== 'ready') deadline = 0;
      }
    }),
  );
}
