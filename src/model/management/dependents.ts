// Which resources a change concerns.
import { canonicalJson } from '../digest.js';
import { isPlugin } from '../plugins/plugins.js';
import { namesSecret } from './assembly.js';
import { familyOf, selects, tenantsOf } from './family.js';
import {
  claimOn,
  clustersOf,
  isCluster,
  isFor,
  pluginsOf,
  refOf,
  type AnyObject,
  type ClusterObject,
  type NamespaceView,
  type Objects,
  type Reconciled,
  type RequestObject,
} from './objects.js';
import type { Observation, PluginStatus, SnapshotStatus } from './status.js';
import { isRestoreOver } from './when-to-run.js';

function clustersOn(host: Objects['Host'], view: NamespaceView): ClusterObject[] {
  return clustersOf(view).filter((cluster) => cluster.metadata.name === claimOn(host) || selects(cluster, host));
}

function isPending(request: RequestObject): boolean {
  if (request.metadata.deletionTimestamp !== undefined) return true;
  return request.kind === 'EtcdRestore' ? !isRestoreOver(request.status?.operation) : !request.status?.stored;
}

function clustersConcerned(object: AnyObject, view: NamespaceView): ClusterObject[] {
  switch (object.kind) {
    case 'Host':
      return clustersOn(object, view);
    case 'Secret': {
      const uses = (user: ClusterObject | Objects['Host']): boolean => namesSecret(user, object.metadata.name);
      const hosts = view.list('Host').filter(uses);
      return clustersOf(view).filter(
        (cluster) =>
          uses(cluster) || hosts.some((host) => cluster.metadata.name === claimOn(host) || selects(cluster, host)),
      );
    }
    case 'EtcdSnapshot':
    case 'EtcdRestore':
      return clustersOf(view).filter((cluster) => isFor(object, refOf(cluster)));
    case 'ClusterPlugin':
    case 'MultiClusterPlugin':
      return [];
    default:
      return [object, ...clustersOf(view).filter(({ metadata }) => metadata.name === object.metadata.name)];
  }
}

/** A step of an operation concerns nobody else. */
function isNews(before: AnyObject | undefined, now: AnyObject | undefined): boolean {
  const outline = (object?: AnyObject): string => {
    const { status, metadata, ...rest } = (object ?? {}) as Partial<
      Omit<Objects['EtcdSnapshot'], 'status'> & { status: SnapshotStatus & PluginStatus & Observation }
    >;
    const ending = [
      status?.conditions,
      status?.operation?.finishedAt,
      status?.stored?.name,
      status?.clusters,
      status?.restoredBy,
    ];
    return canonicalJson([rest, { ...metadata, resourceVersion: undefined }, ending]);
  };
  return before?.kind === 'Secret' || outline(before) !== outline(now);
}

/** The object itself is among them, if it is of a kind that is reconciled. */
export function dependentsOf(
  before: AnyObject | undefined,
  now: AnyObject | undefined,
  view: NamespaceView,
): Reconciled[] {
  const own = now === undefined || now.kind === 'Host' || now.kind === 'Secret' ? [] : [now];
  if (!isNews(before, now)) return own;
  const versions = [before ?? [], now ?? []].flat();
  const clusters = versions.flatMap((object) => clustersConcerned(object, view)).flatMap((one) => familyOf(one, view));
  const concerns = (request: RequestObject): boolean =>
    clusters.some((cluster) => isFor(request, refOf(cluster))) ||
    (request.kind === 'EtcdRestore' &&
      now?.kind === 'Secret' &&
      request.spec.token?.secretRef?.name === now.metadata.name);
  const requests = [...view.list('EtcdSnapshot'), ...view.list('EtcdRestore')].filter(isPending).filter(concerns);
  const tenants = versions.filter(isCluster).flatMap((one) => tenantsOf(one, view));
  const plugins = pluginsOf(view).filter((plugin) =>
    versions.some((one) =>
      one.kind === 'Secret' ? namesSecret(plugin, one.metadata.name) : isPlugin(one) || isCluster(one),
    ),
  );
  return [...new Set([...own, ...clusters, ...tenants, ...plugins, ...requests])];
}
