// One look at a cluster, written into its resources.
import { checkDocuments, resolveTarget } from '../../model/documents/target.js';
import { findingsOf, refuseIfAny, type Finding } from '../../model/errors.js';
import { checkConfined } from '../../model/management/confinement.js';
import { claimedBy } from '../../model/management/family.js';
import type { MonitorRequest } from '../../model/management/monitor.js';
import { LABELS } from '../../model/management/names.js';
import { isBeingDeleted, type ClusterObject } from '../../model/management/objects.js';
import type { Observation } from '../../model/management/status.js';
import { lookAtCluster, type ClusterStatus } from '../cluster-status.js';
import type { HostedSight } from '../hosted/look.js';
import { confinement } from '../local/trust.js';
import { keepAccessSecret } from './access-secrets.js';
import { isLostRace } from '../management-api/api.js';
import { keepMirrors } from './mirrors.js';
import type { Resources } from './resources.js';

const MOST_PROBLEMS = 20;

function ofHosted({ record, endpoint, components, drift }: HostedSight): Observation {
  return {
    endpoint,
    components,
    version: record?.reached,
    drift: drift.length > 0 ? drift.slice(0, MOST_PROBLEMS) : undefined,
  };
}

/** Revisions and sizes are left out: they move with every write to the cluster. */
function observationOf(
  status: ClusterStatus,
  hosted: HostedSight | undefined,
  trouble: Finding[],
  after: string,
): Observation {
  const { health, summary, clusterId, advice, newestSnapshot } = status;
  const problems = [...status.problems, ...status.findings, ...trouble].slice(0, MOST_PROBLEMS);
  const members = status.hosts.map(({ host, healthy, memberId, leader, etcdVersion, kubernetesVersion }) => ({
    host,
    healthy,
    id: memberId,
    leader,
    etcdVersion,
    kubernetesVersion,
  }));
  return {
    health,
    summary,
    clusterId,
    problems: problems.length > 0 ? problems : undefined,
    advice: advice.length > 0 ? advice : undefined,
    ...(hosted
      ? ofHosted(hosted)
      : { members, replicas: members.length, readyReplicas: members.filter(({ healthy }) => healthy).length }),
    newestSnapshotAt: newestSnapshot?.createdAt,
    restoredBy: status.restoredBy,
    observedAfter: after,
  };
}

async function labelHosts(resources: Resources, cluster: ClusterObject, { hosts }: ClusterStatus): Promise<void> {
  for (const host of claimedBy(cluster, resources.cache.view(cluster.metadata.namespace))) {
    const seen = hosts.find((one) => one.host === host.metadata.name);
    const ready = seen?.healthy && seen.memberId !== undefined ? 'true' : null;
    if ((host.metadata.labels?.[LABELS.etcdReady] ?? null) === ready) continue;
    await resources.patch(host, { metadata: { labels: { [LABELS.etcdReady]: ready } } });
  }
}

/** A look that a later one has overtaken writes nothing. */
export async function publishCluster(
  resources: Resources,
  { resource, documents, after }: MonitorRequest,
  mayRepeat: boolean,
): Promise<void> {
  const current = (): ClusterObject | undefined => {
    const cluster = resources.cache.get(resource);
    const isCurrent = cluster?.metadata.uid === resource.uid && !isBeingDeleted(cluster);
    return isCurrent && (cluster.status?.observedAfter ?? '') <= after ? cluster : undefined;
  };
  if (current() === undefined) return;
  const checked = checkDocuments(documents);
  refuseIfAny(checkConfined(checked, confinement() ?? {}));
  const target = resolveTarget(checked, resource.name);
  const { status, holdings, hosted } = await lookAtCluster(target);

  const cluster = current();
  if (cluster === undefined) return;
  const isSettled = status.permit === undefined && ['healthy', 'degraded'].includes(status.health);
  // The status comes last, so that whoever waits for Ready finds the rest.
  const parts = await Promise.allSettled([
    isSettled && !hosted ? keepAccessSecret(resources, cluster, target, status) : Promise.resolve(),
    labelHosts(resources, cluster, status),
    keepMirrors(resources, cluster, holdings, after),
  ]);
  const failures = parts.flatMap((part) => (part.status === 'rejected' ? [part.reason as unknown] : []));
  const race = mayRepeat && failures.find(isLostRace);
  if (race) throw race as Error;
  const trouble = failures.flatMap((error) => findingsOf(error));
  await resources.setStatus(current() ?? cluster, observationOf(status, hosted, trouble, after), 'observedAfter');
}
