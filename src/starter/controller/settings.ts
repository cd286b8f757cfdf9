import { resolve } from 'node:path';
import { checkAgainst } from '../../model/documents/target.js';
import { duration } from '../../model/resources.js';
import { toMilliseconds } from '../../model/units.js';
import type { WorkerFlags } from '../cli/serve.js';

export interface ControllerFlags extends Omit<WorkerFlags, 'file'> {
  context?: string;
  namespace?: string[];
  watchFilter?: string;
  folderRoot?: string;
  name: string;
  role: 'all' | 'controller' | 'worker';
  leaseNamespace?: string;
  leaseDuration: string;
  maxOperations: number;
  monitorInterval: string;
  retryAfter: string;
  temporalUi?: string;
}

const period = duration.refine((value) => {
  const milliseconds = toMilliseconds(value);
  return !(milliseconds < 1000 || milliseconds > toMilliseconds('1d'));
}, 'must be between 1s and 1d');

export interface Settings {
  /** Of the Lease, and the default of the task queue. Controllers with different filters get different ones. */
  name: string;
  taskQueue: string;
  folderRoot?: string;
  leaseMs: number;
  monitorIntervalMs: number;
  backoffMs: number;
}

export function settingsOf(flags: ControllerFlags): Settings {
  const read = (value: string, flag: string): number => toMilliseconds(checkAgainst(period, value, flag));
  const name = [flags.name, ...(flags.watchFilter ? [flags.watchFilter.toLowerCase().replace(/[_.]/g, '-')] : [])].join(
    '-',
  );
  return {
    name,
    taskQueue: flags.taskQueue ?? name,
    folderRoot: flags.folderRoot && resolve(flags.folderRoot),
    leaseMs: read(flags.leaseDuration, '--lease-duration'),
    monitorIntervalMs: read(flags.monitorInterval, '--monitor-interval'),
    backoffMs: read(flags.retryAfter, '--retry-after'),
  };
}
