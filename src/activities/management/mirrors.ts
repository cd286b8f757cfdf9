import { planMirrors, type Listing } from '../../model/management/mirrors.js';
import { LABELS } from '../../model/management/names.js';
import { isFor, ownedBy, refOf, type ClusterObject, type Objects } from '../../model/management/objects.js';
import { newestFirst } from '../../model/host-snapshot.js';
import { API_VERSION } from '../../model/resources.js';
import type { Holdings } from '../cluster-status.js';
import { ignoring } from '../management-api/api.js';
import type { Resources } from './resources.js';

function listingOf({ entries = [], onServers, isComplete }: Holdings): Listing {
  const stored = entries.flatMap(({ name, path: location, manifest, problem, drill }) => {
    if (!manifest || problem) return [];
    const { createdAt, storedSize, size, revision, keyCount, encryption } = manifest;
    const provenAt = drill?.passed ? drill.at : undefined;
    return {
      name,
      location,
      createdAt,
      size: storedSize ?? size,
      revision,
      keyCount,
      encrypted: !!encryption,
      provenAt,
    };
  });
  const own = onServers.map(({ location, createdAt, size }) => ({ name: location, location, createdAt, size }));
  return {
    usable: newestFirst([...stored, ...own]),
    damaged: entries.flatMap(({ name, problem }) => (problem ? { name, problem } : [])),
    isComplete,
  };
}

/** Gives each snapshot an EtcdSnapshot, and each EtcdSnapshot the facts of its snapshot. */
export async function keepMirrors(
  resources: Resources,
  cluster: ClusterObject,
  holdings: Holdings,
  after: string,
): Promise<void> {
  const { namespace, name: owner, labels = {} } = cluster.metadata;
  const snapshots = resources.cache.list('EtcdSnapshot', namespace).filter((one) => isFor(one, refOf(cluster)));
  const { create, update, remove } = planMirrors(owner, snapshots, listingOf(holdings), after);
  const inherited = Object.entries(labels).filter(([key]) => key === LABELS.watchFilter);
  const metadata = {
    namespace,
    labels: { ...Object.fromEntries(inherited), [LABELS.cluster]: owner },
    ownerReferences: ownedBy(cluster),
  };

  for (const { snapshot, status } of update) await resources.setStatus(snapshot, status).catch(ignoring(404));
  for (const { name, stored } of create) {
    const spec = { clusterRef: { kind: cluster.kind, name: owner }, existing: stored.name };
    const mirror = { apiVersion: API_VERSION, kind: 'EtcdSnapshot' as const, metadata: { ...metadata, name }, spec };
    const created = await resources.create(mirror).catch(ignoring(409));
    if (created) await resources.setStatus(created as Objects['EtcdSnapshot'], { stored });
  }
  for (const snapshot of remove) await resources.remove(snapshot);
}
