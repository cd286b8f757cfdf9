import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { Gauge } from 'prom-client';
import type { OperationEnd } from '../../model/alerts.js';
import { messageOf } from '../../model/errors.js';
import { note } from '../cli/output.js';
import { readListenAddress } from './address.js';
import { backupMetrics } from './backups.js';
import { clustersInFile, scheduledClusters, type Found } from './clusters.js';
import { operationMetrics } from './operations.js';
import { serveMetrics } from './server.js';
import { StoreWatch, type WatchedCluster } from './store-watch.js';
import { fullNameOf } from '../../model/documents/selection.js';

export interface Metrics {
  url: string;
  setReady(): void;
  operationEnded: (end: OperationEnd) => void;
  /** From now on, finds the clusters and reads their stores, again and again. */
  watch(client: Client, taskQueue: string): void;
}

const warn = (message: string): void => note(`${new Date().toISOString()} WARN ${message}`);

/** A source that fails keeps its last clusters, so that their alerts do not end. */
function sourceOf(source: string, find: () => Promise<Found>, readable: Gauge): () => Promise<WatchedCluster[]> {
  let last: Found = { clusters: [], errors: [] };
  return async () => {
    const found = await find().catch((error: unknown) => ({ ...last, errors: [messageOf(error)] }));
    for (const error of found.errors.filter((one) => !last.errors.includes(one))) {
      warn(`The metrics may lack a cluster of the ${source}: ${error}`);
    }
    readable.set({ source }, Number(found.errors.length === 0));
    last = found;
    return found.clusters;
  };
}

/** Of two clusters with one name, the later counts. */
function refreshAll(watches: Map<string, StoreWatch>, clusters: WatchedCluster[]): void {
  const wanted = new Map(clusters.filter(({ spec }) => spec.backup).map((one) => [fullNameOf(one), one]));
  for (const name of watches.keys()) if (!wanted.has(name)) watches.delete(name);
  for (const [name, cluster] of wanted) {
    const known = watches.get(name);
    const watch = known?.watches(cluster) ? known : new StoreWatch(cluster, warn);
    watch.cluster = cluster;
    watches.set(name, watch);
    void watch.refresh();
  }
}

/** Refuses a bad address or file before the worker takes any work. */
export async function startMetrics(address: string, refreshMs: number, file?: string): Promise<Metrics> {
  const listenAddress = readListenAddress(address);
  if (file !== undefined) await clustersInFile(file);

  const watches = new Map<string, StoreWatch>();
  backupMetrics(watches);
  const count = operationMetrics();
  const readable = new Gauge({
    name: 'refloat_source_readable',
    help: '1 if the clusters could be read from the schedules, or from the file.',
    labelNames: ['source'],
  });

  async function keepWatching(client: Client, taskQueue: string): Promise<never> {
    const sources = [
      ...(file === undefined ? [] : [sourceOf('file', () => clustersInFile(file), readable)]),
      sourceOf('schedules', () => scheduledClusters(client, taskQueue), readable),
    ];
    for (;;) {
      refreshAll(watches, (await Promise.all(sources.map((clusters) => clusters()))).flat());
      await sleep(refreshMs);
    }
  }

  let isReady = false;
  return {
    url: await serveMetrics(listenAddress, () => isReady),
    setReady: () => void (isReady = true),
    watch: (client, taskQueue) => void keepWatching(client, taskQueue),
    operationEnded(end) {
      count(end);
      void watches.get(end.cluster)?.refresh();
    },
  };
}
