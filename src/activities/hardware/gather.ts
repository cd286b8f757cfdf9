import { hardwareSurvey, parseHardware, type Look } from '../../distributions/host/hardware.js';
import { findingsOf, RefloatError, type Finding } from '../../model/errors.js';
import type { HostFacts } from '../../model/hardware/facts.js';
import { persist } from '../patience.js';
import { lastLines, runReadOnly } from '../planner/instruction-script.js';
import type { SshPool } from '../ssh/pool.js';
import { inParallel } from '../store/in-parallel.js';

/** A host with a hung mount must not hold up the report on the others. */
const HOST_LIMIT_MS = 60_000;

export interface Gathered {
  facts: HostFacts[];
  failures: Finding[];
}

async function lookAt(pool: SshPool, look: Look, signal: AbortSignal): Promise<HostFacts> {
  const failed = (message: string, log?: string[]): RefloatError =>
    new RefloatError({ code: 'SURVEY_FAILED', message, remedy: 'Check that `df`, `ip` and `uname` work there.', log });
  const late = new AbortController();
  const timer = setTimeout(
    () => late.abort(failed(`It did not describe itself within ${HOST_LIMIT_MS / 1000} s.`)),
    HOST_LIMIT_MS,
  );
  try {
    const sent = Date.now();
    const { code, stdout, stderr } = await runReadOnly(
      pool.shell(look.host),
      hardwareSurvey(look),
      AbortSignal.any([signal, late.signal]),
    );
    if (code !== 0) throw failed('Looking at its hardware failed.', lastLines(stderr));
    return parseHardware(stdout, look, sent, Date.now());
  } finally {
    clearTimeout(timer);
  }
}

/** Changes nothing. A host that stays out of reach for `patienceMs` is a failure in the result. */
export async function gatherFacts(
  pool: SshPool,
  looks: Look[],
  patienceMs: number,
  signal: AbortSignal,
): Promise<Gathered> {
  const each = await inParallel(looks, (look) =>
    persist(() => lookAt(pool, look, signal), patienceMs, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      return findingsOf(error).map((finding) => ({ ...finding, host: look.host.metadata.name }));
    }),
  );
  return {
    facts: each.filter((one): one is HostFacts => !Array.isArray(one)),
    failures: each.filter((one) => Array.isArray(one)).flat(),
  };
}
