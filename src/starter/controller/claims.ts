// A cluster claims its Hosts by a label, and by a finalizer that keeps a pruned Host from leaving it.
import { checkClaims, wantedBy } from '../../model/management/family.js';
import { LABELS } from '../../model/management/names.js';
import { claimOn, isBeingDeleted, type ClusterObject, type Objects } from '../../model/management/objects.js';
import type { Context } from './context.js';
import { finalizersOf, hasFinalizer } from './report.js';

/** By namespace, the claim that is being made. One at a time, or two clusters could each get half. */
const claiming = new Map<string, Promise<unknown>>();

/** Claims nothing if any is another's. */
export async function claimHosts({ resources }: Context, cluster: ClusterObject): Promise<void> {
  const { namespace, name } = cluster.metadata;
  const view = resources.cache.view(namespace);
  const unclaimed = (): Objects['Host'][] =>
    wantedBy(cluster, view).filter((host) => !isBeingDeleted(host) && (claimOn(host) !== name || !hasFinalizer(host)));
  if (unclaimed().length === 0) return;

  const claim = async (): Promise<void> => {
    if (checkClaims(cluster, view).length > 0) return;
    for (const host of unclaimed())
      await resources.patch(host, {
        metadata: { labels: { [LABELS.cluster]: name }, finalizers: finalizersOf(host, true) },
      });
  };
  const mine = (claiming.get(namespace) ?? Promise.resolve()).then(claim, claim);
  claiming.set(namespace, mine);
  await mine.finally(() => claiming.get(namespace) === mine && claiming.delete(namespace));
}

export async function releaseHosts({ resources }: Context, hosts: Objects['Host'][]): Promise<void> {
  const labels = { [LABELS.cluster]: null, [LABELS.etcdReady]: null };
  for (const host of hosts)
    await resources.patch(host, { metadata: { labels, finalizers: finalizersOf(host, false) } });
}
