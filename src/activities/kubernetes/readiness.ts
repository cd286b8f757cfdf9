import { setTimeout as sleep } from 'node:timers/promises';
import { findingsOf, RefloatError } from '../../model/errors.js';
import type { Instruction } from '../../model/instruction.js';
import type { ApiContact } from '../../model/contact.js';
import { hasCode } from '../etcd/failures.js';
import { isTransient } from '../patience.js';
import { lastLines, runReadOnly } from '../planner/instruction-script.js';
import type { SshPool } from '../ssh/pool.js';
import { KubernetesApi } from './api.js';

/** Each try takes processor time from an API server that is starting. */
const POLL_MS = 1000;

/** Reading a Secret shows that the API server has the keys to its data. Nothing of it leaves this function. */
export async function requireServing(api: KubernetesApi): Promise<void> {
  await api.send('GET', '/readyz');
  await api.send('GET', '/api/v1/secrets?limit=1');
}

export async function awaitApi(
  pool: SshPool,
  { host, api, log }: ApiContact & { log?: Instruction },
  waitMs: number,
  signal: AbortSignal,
): Promise<void> {
  const shell = pool.shell(host);
  const deadline = Date.now() + waitMs;
  for (;;) {
    try {
      // Made afresh each time, since a server that is starting may rewrite its kubeconfig.
      return await requireServing(new KubernetesApi(shell, api));
    } catch (error) {
      if (!isTransient(error) && !hasCode(error, 'API_REFUSED') && !hasCode(error, 'KUBECONFIG_UNREADABLE'))
        throw error;
      if (Date.now() >= deadline) {
        const ending = log && (await runReadOnly(shell, log, signal).catch(() => undefined));
        throw new RefloatError({
          code: 'API_NOT_READY',
          host: shell.host,
          message: `Its API server was not ready in time. ${findingsOf(error)[0]?.message}`,
          remedy: 'Mend what its log complains of, or allow longer with --timeout start=15m.',
          log: ending && lastLines(ending.stdout),
        });
      }
    }
    await sleep(POLL_MS, undefined, { signal });
  }
}
