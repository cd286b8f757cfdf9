// Decides which resource to look at, and when. It decides nothing about hosts.
import type { Client } from '@temporalio/client';
import { Counter, Gauge } from 'prom-client';
import { isLostRace } from '../../activities/management-api/api.js';
import type { Resources } from '../../activities/management/resources.js';
import { messageOf } from '../../model/errors.js';
import { isOpen } from '../../model/management/conditions.js';
import type { Confinement } from '../../model/management/confinement.js';
import { dependentsOf } from '../../model/management/dependents.js';
import { claimantOf } from '../../model/management/family.js';
import { CLUSTER_KINDS } from '../../model/management/names.js';
import {
  isCluster,
  isBeingDeleted,
  keyOf,
  refOf,
  type AnyObject,
  type ObjectKind,
  type Reconciled,
} from '../../model/management/objects.js';
import { optionSchemas } from '../../model/operation.js';
import { releaseHosts } from './claims.js';
import { finalizeCluster } from './cluster-deletion.js';
import { reconcileCluster } from './cluster.js';
import type { Context } from './context.js';
import { turnOf } from './drive.js';
import { Monitors } from './monitors.js';
import { reconcilePlugin } from './plugin.js';
import { WorkQueue } from './queue.js';
import { hasFinalizer } from './report.js';
import { finalizeRestore, reconcileRestore } from './restore.js';
import { Runs, workflowIdOf, type RunSettings } from './runs.js';
import { finalizeSnapshot, reconcileSnapshot } from './snapshot.js';
import { Turns } from './turns.js';

const RECONCILED = ['EtcdRestore', ...CLUSTER_KINDS, 'EtcdSnapshot', 'ClusterPlugin', 'MultiClusterPlugin'] as const;
/** For what no event tells of, such as a monitor that someone ended in Temporal. */
const RESYNC_MS = 600_000;
/** Between two resources of a resync, so that an edit need not wait behind them all. */
const RESYNC_PACE_MS = 5;
/** A lost race with another writer is mended by the next try, and not worth a line. */
const QUIET_RACES = 5;

export interface ReconcilerSettings extends RunSettings, Pick<Context, 'identity' | 'backoffMs' | 'warn'> {
  confinement: Confinement;
  maxOperations: number;
  monitorIntervalMs: number;
  isLeading: () => boolean;
}

function reconcile(context: Context, object: AnyObject): Promise<void> | undefined {
  const isGoing = isBeingDeleted(object);
  switch (object.kind) {
    case 'EtcdCluster':
    case 'Cluster':
    case 'HostedCluster':
      return (isGoing ? finalizeCluster : reconcileCluster)(context, object);
    case 'ClusterPlugin':
    case 'MultiClusterPlugin':
      return reconcilePlugin(context, object);
    case 'EtcdSnapshot':
      return (isGoing ? finalizeSnapshot : reconcileSnapshot)(context, object);
    case 'EtcdRestore':
      return (isGoing ? finalizeRestore : reconcileRestore)(context, object);
    case 'Host': {
      // Its cluster went without its finalizer having run.
      const isOrphan = claimantOf(object, context.resources.cache.view(object.metadata.namespace)) === undefined;
      return isGoing && isOrphan && hasFinalizer(object) ? releaseHosts(context, [object]) : undefined;
    }
    case 'Secret':
      return undefined;
  }
}

export class Reconciler {
  private readonly context: Context;
  private readonly queue = new WorkQueue(
    (key) => this.work(key),
    (key, error, times) => this.failed(key, error, times),
  );
  private readonly count = new Counter({
    name: 'refloat_reconciles_total',
    help: 'How often a resource was looked at, and whether that ended in an error.',
    labelNames: ['kind', 'result'],
  });

  constructor(resources: Resources, client: Client, settings: ReconcilerSettings) {
    const { confinement, identity, backoffMs, warn, isLeading } = settings;
    const wake = this.queue.wake.bind(this.queue);
    const runs = new Runs(client, settings, warn);
    const monitors = new Monitors(runs, settings.taskQueue, settings.monitorIntervalMs);
    const turns = new Turns(settings.maxOperations, wake);
    const mayAct = (namespace?: string): boolean => isLeading() && resources.isFresh(namespace);
    this.context = { resources, runs, turns, monitors, confinement, identity, backoffMs, mayAct, wake, warn };
    new Gauge({
      name: 'refloat_controller_acting',
      help: '1 while this process leads, and its watches are up to date.',
      collect() {
        this.set(Number(mayAct()));
      },
    });
    resources.cache.onChange = (before, now) => this.changed(before, now);
    resources.onFresh = () => this.resync();
    setInterval(() => this.resync(), RESYNC_MS).unref();
  }

  /** Looks at everything again. Whatever another leader has started is in the statuses, or is found by its id. */
  resync(): void {
    const { context } = this;
    const { turns, runs, monitors, resources, mayAct } = context;
    for (const kept of [turns, runs, monitors]) kept.forget();
    const all = this.all().filter(({ metadata }) => mayAct(metadata.namespace));
    for (const resource of all) {
      const run = resource.status?.operation;
      if (isOpen(run)) turns.note(run.workflowId, turnOf(context, resource, run));
    }
    const objects = [...all, ...resources.cache.list('Host').filter(isBeingDeleted)];
    objects.forEach((object, index) => this.queue.wake(keyOf(refOf(object)), index * RESYNC_PACE_MS));
  }

  private all(): Reconciled[] {
    return RECONCILED.flatMap((kind): Reconciled[] => this.context.resources.cache.list(kind));
  }

  private changed(before: AnyObject | undefined, now: AnyObject | undefined): void {
    if (now === undefined && before) this.forget(before);
    const { namespace } = (now ?? before)!.metadata;
    if (!this.context.mayAct(namespace)) return;
    const view = this.context.resources.cache.view(namespace);
    const host = now?.kind === 'Host' && isBeingDeleted(now) ? [now] : [];
    for (const object of [...dependentsOf(before, now, view), ...host]) this.queue.wake(keyOf(refOf(object)));
  }

  /** For a resource whose finalizer someone took off, or that has left the watch filter. */
  private forget(gone: AnyObject): void {
    if (gone.kind === 'Host' || gone.kind === 'Secret') return;
    const { turns, monitors, mayAct, warn } = this.context;
    for (const kind of Object.keys(optionSchemas)) turns.note(workflowIdOf(gone, kind), undefined);
    if (isCluster(gone) && isBeingDeleted(gone) && mayAct(gone.metadata.namespace))
      monitors.end(gone).catch((error: unknown) => warn(`A monitor is left running: ${messageOf(error)}`));
  }

  private async work(key: string): Promise<void> {
    const [kind, namespace = '', name = ''] = key.split(/[ /]/) as [ObjectKind, string?, string?];
    const { resources, turns, mayAct } = this.context;
    const object = resources.cache.get({ kind, namespace, name });
    try {
      if (object === undefined || !mayAct(namespace)) return;
      await reconcile(this.context, object);
      this.count.inc({ kind, result: 'ok' });
    } finally {
      turns.admitNext();
    }
  }

  private failed(key: string, error: unknown, times: number): void {
    if (isLostRace(error) && times < QUIET_RACES) return;
    this.count.inc({ kind: key.split(' ')[0], result: 'error' });
    this.context.warn(`${key} will be tried again: ${messageOf(error)}`);
  }
}
