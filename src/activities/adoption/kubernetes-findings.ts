import type { Finding } from '../../model/errors.js';
import { listOf } from '../../model/units.js';

export const otherCluster = (host: string, what: string): Finding => ({
  code: 'INIT_TWO_CLUSTERS',
  host,
  message: `Its ${what} is not that of the other hosts, so it belongs to another cluster.`,
  remedy: 'Run `refloat init` once for each cluster, each with its own -f.',
});

export const noServer = (host: string, leads: string[]): Finding => ({
  code: 'INIT_NO_SERVER',
  host,
  message: `It is a worker, and ${leads.length > 0 ? `no server could be read at ${listOf(leads)}` : 'its files name no server'}.`,
  remedy: 'Run `refloat init` with the address of a control-plane host.',
});

export const NODES_UNKNOWN: Finding = {
  code: 'INIT_NODES_UNKNOWN',
  message: 'No API server listed the Nodes, so workers, and servers with no etcd, may be missing from the file.',
  remedy: 'Name them on the command line, or run `refloat init --force` again once the cluster is up.',
};

export const workersLeftOut = (names: string[], reason: string): Finding => ({
  code: 'INIT_WORKERS_LEFT_OUT',
  message: `The file lacks ${listOf(names)}: ${reason}.`,
  remedy: 'After a restore, restart the kubelet or agent there yourself.',
});
