import { setTimeout as sleep } from 'node:timers/promises';
import { checkAgainst } from '../../model/documents/target.js';
import { SHARED_TASK_QUEUE } from '../../model/operation.js';
import { duration } from '../../model/resources.js';
import { toMilliseconds } from '../../model/units.js';
import { findService } from '../temporal/service.js';
import { withSession } from './operations/session.js';
import type { CommonFlags, TemporalFlags } from './options.js';
import { emit, note, table } from './output.js';
import { stopSignal } from './signals.js';

export interface WorkerFlags extends CommonFlags, TemporalFlags {
  taskQueue?: string;
  drainTimeout: string;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs `refloat worker`. */
export async function serve(flags: WorkerFlags): Promise<void> {
  const { taskQueue = SHARED_TASK_QUEUE } = flags;
  const drainMs = toMilliseconds(checkAgainst(duration, flags.drainTimeout, '--drain-timeout'));
  const [service, { createWorker }] = await Promise.all([
    withSession(findService(flags, note), (session) => Promise.resolve(session.service)),
    import('../worker.js'),
  ]);
  // The SDK would cancel the steps that outlast its grace. Leaving them to be retried by another worker is safer.
  const host = await createWorker(service, { taskQueue, maxCachedWorkflows: 100, shutdownGraceTime: LONGEST_TIMER_MS });
  const running = host.worker.run();
  const stopped = stopSignal();

  const { namespace, connection, uiUrl } = service;
  const { address } = connection;
  const rows = [
    ['Temporal address', address],
    ['Namespace', namespace],
    ['Task queue', taskQueue],
    ...(uiUrl ? [['Temporal UI', uiUrl]] : []),
  ];
  emit(flags, { version: 1, outcome: 'done', code: 'OK', address, namespace, taskQueue, ui: uiUrl }, table(rows));

  await Promise.race([running, stopped]);
  note('Draining: running steps finish, and no new ones begin. A second signal ends the worker at once.');
  host.worker.shutdown();
  const drained = running.then(() => host.close()).then(() => true);
  if (await Promise.race([drained, stopSignal(), sleep(Math.min(drainMs, LONGEST_TIMER_MS))])) return;
  note('Some steps had not finished. The next worker on this queue takes them up.');
  process.exitCode = 1;
}
