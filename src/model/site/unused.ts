import type { Finding } from '../errors.js';
import type { ClusterRecord } from '../record.js';
import type { Server } from '../survey.js';
import { listOf } from '../units.js';

/** What a host shows of being some cluster's. */
export interface Signs {
  /** Files of a cluster's data, where the saved server kept it or where the host's own etcd does. */
  data: string[];
  /** Files that only a host of some cluster has. */
  traces: string[];
  etcdProcesses: string[];
  runningUnits: string[];
  /** The rebuilds that have written their files there. */
  furnishedBy: string[];
  isHeld: boolean;
}

/** A kubelet with no settings starts again and again, so that it runs says nothing. */
const RUNS_WHEN_BLANK = 'kubelet.service';

const inUse = (message: string, remedy: string): Finding[] => [{ code: 'HOST_IN_USE', message, remedy }];

/** Whether its files are only those of a rebuild that was cut short before it started anything. */
function isHalfFurnished({ furnishedBy, isHeld }: Signs, record: ClusterRecord | undefined): boolean {
  const wentThrough = (operation: string): boolean | undefined =>
    record?.entries.some((entry) => entry.operation === operation && ['done', 'unverified'].includes(entry.state));
  return isHeld && furnishedBy.length > 0 && !furnishedBy.some(wentThrough);
}

/** Refuses a host on which a rebuild, which takes over `units`, would stop or overwrite something. */
export function checkUnused(
  { record, stateDir }: Pick<Server, 'record' | 'stateDir'>,
  { clusterId, units }: { clusterId: string; units: string[] },
  signs: Signs,
): Finding[] {
  const { data, traces, etcdProcesses, runningUnits } = signs;
  if (record && record.clusterId !== clusterId) {
    return inUse(
      'It has the record of another cluster.',
      `Check the address. If that cluster is gone, move record.json out of ${stateDir}.`,
    );
  }
  if (data.length > 0 && record) {
    return inUse(
      'It holds data of this cluster.',
      'Give it its present address in the file, and run `refloat status`. A restore then needs no --map.',
    );
  }
  const running = runningUnits.filter(
    (unit) => (units.includes(unit) && unit !== RUNS_WHEN_BLANK) || unit === 'etcd.service',
  );
  const stop = running.length > 0 ? `run \`systemctl stop ${running.join(' ')}\`` : 'stop it';
  const ifEmpty = `Check the address. If that is only the empty one that a package starts, as Debian's etcd does, ${stop} there`;
  if (data.length > 0) {
    const folder = data[0]!.replace(/\/(member\/wal\/)?[^/]*$/, '');
    return inUse(`It holds a cluster's data, in ${folder}.`, `${ifEmpty} and move ${folder} away.`);
  }
  if (running.length > 0 || etcdProcesses.length > 0) {
    const what = running.length > 0 ? listOf(running) : `etcd, as process ${etcdProcesses[0]}`;
    return inUse(`It is running ${what}.`, `${ifEmpty} and move its data away.`);
  }
  if (traces.length === 0 || isHalfFurnished(signs, record)) return [];
  return inUse(
    `It belongs to a cluster, or did: it has ${listOf(traces)}.`,
    'Check the address, or reset the host yourself.',
  );
}
