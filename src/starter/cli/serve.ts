import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { checkAgainst } from '../../model/documents/target.js';
import { RefloatError } from '../../model/errors.js';
import { SHARED_TASK_QUEUE } from '../../model/operation.js';
import { duration } from '../../model/resources.js';
import { toMilliseconds } from '../../model/units.js';
import type { Metrics } from '../metrics/start.js';
import { findService } from '../temporal/service.js';
import type { OperationWorker } from '../worker.js';
import type { CommonFlags, TemporalFlags } from './flags/common.js';
import { withSession, type Session } from './operations/session.js';
import { emit, note, table } from './output.js';
import { stopSignal } from './signals.js';

export interface WorkerFlags extends Pick<CommonFlags, 'output'>, TemporalFlags {
  taskQueue?: string;
  drainTimeout: string;
  metrics?: string;
  metricsRefresh?: string;
  file?: string;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** On a large machine V8 lets garbage grow to three times the live heap. Set late, since it voids compiled code. */
const MODEST_HEAP = '--heap-growing-percent=50';

const refreshSchema = duration.refine((value) => !(toMilliseconds(value) < 1000), 'must be at least 1s');

export async function metricsOf({ metrics: address, metricsRefresh, file }: WorkerFlags): Promise<Metrics | undefined> {
  if (address === undefined) {
    if (metricsRefresh === undefined) return undefined;
    const message = '--metrics-refresh has no effect without --metrics.';
    throw new RefloatError({ code: 'USAGE', message, remedy: 'Add --metrics PORT, or leave it out.' });
  }
  const refreshMs = toMilliseconds(checkAgainst(refreshSchema, metricsRefresh ?? '1m', '--metrics-refresh'));
  const { startMetrics } = await import('../metrics/start.js');
  return startMetrics(address, Math.min(refreshMs, LONGEST_TIMER_MS), file);
}

export function drainLimitOf({ drainTimeout }: WorkerFlags): number {
  return Math.min(toMilliseconds(checkAgainst(duration, drainTimeout, '--drain-timeout')), LONGEST_TIMER_MS);
}

export interface RunningWorker extends OperationWorker {
  running: Promise<void>;
}

export async function startWorker(
  { service, client }: Session,
  taskQueue: string,
  metrics: Metrics | undefined,
  activities?: object,
): Promise<RunningWorker> {
  const { createWorker } = await import('../worker.js');
  // The SDK would cancel the steps that outlast its grace. Leaving them to be retried by another worker is safer.
  const options = { taskQueue, maxCachedWorkflows: 100, shutdownGraceTime: LONGEST_TIMER_MS, activities };
  const host = await createWorker(service, options, metrics?.operationEnded);
  setFlagsFromString(MODEST_HEAP);
  metrics?.watch(client, taskQueue);
  return { ...host, running: host.worker.run() };
}

/** Says that the process is up, to whoever started it and to probes. */
export function announce(flags: WorkerFlags, { service }: Session, taskQueue: string, metrics?: Metrics): void {
  const { namespace, connection, uiUrl } = service;
  const { address } = connection;
  const rows = [
    ['Temporal address', address],
    ['Namespace', namespace],
    ['Task queue', taskQueue],
    ...(uiUrl ? [['Temporal UI', uiUrl]] : []),
    ...(metrics ? [['Metrics', metrics.url]] : []),
  ];
  const facts = { address, namespace, taskQueue, ui: uiUrl, metrics: metrics?.url };
  metrics?.setReady();
  emit(flags, { version: 1, outcome: 'done', code: 'OK', ...facts }, table(rows));
}

export async function drain(host: RunningWorker, limitMs: number): Promise<void> {
  note('Draining: running steps finish, and no new ones begin. A second signal ends the worker at once.');
  host.worker.shutdown();
  const drained = host.running.then(() => host.close()).then(() => true);
  if (await Promise.race([drained, stopSignal(), sleep(limitMs)])) return;
  note('Some steps had not finished. The next worker on this queue takes them up.');
  process.exitCode = 1;
}

/** Runs `refloat worker`. */
export async function serve(flags: WorkerFlags): Promise<void> {
  const { taskQueue = SHARED_TASK_QUEUE } = flags;
  const drainMs = drainLimitOf(flags);
  const metrics = await metricsOf(flags);
  // The worker's code loads while the server starts.
  const [session] = await Promise.all([
    withSession(findService(flags, note), (found) => Promise.resolve(found)),
    import('../worker.js'),
  ]);
  const host = await startWorker(session, taskQueue, metrics);
  const stopped = stopSignal();
  announce(flags, session, taskQueue, metrics);
  await Promise.race([host.running, stopped]);
  await drain(host, drainMs);
}
