import { RefloatError, type Finding } from '../errors.js';
import type { Situation } from '../situation.js';
import { hexId, liveClusters, type LiveCluster } from '../survey.js';

/** The one cluster that serves on these hosts. `causes` says why hosts could not be asked. */
export function servingCluster(
  { members, record }: Pick<Situation, 'members' | 'record'>,
  causes: Finding[] = [],
): LiveCluster {
  const clusters = liveClusters(members, record);
  const recorded = clusters.find(({ etcdClusterId }) => etcdClusterId === record?.current.etcdClusterId);
  const cluster = recorded ?? (clusters.length === 1 ? clusters[0] : undefined);
  if (cluster !== undefined) return cluster;

  if (clusters.length > 1) {
    const each = clusters.map(
      (one) => `${hexId(one.etcdClusterId)} on ${one.serving.map(({ host }) => host).join(', ')}`,
    );
    throw new RefloatError({
      code: 'NOT_ONE_CLUSTER',
      message: `These hosts serve different clusters: ${each.join('; ')}.`,
      remedy: 'Take the wrong hosts out of the file, or stop etcd on them.',
    });
  }
  throw new RefloatError([
    ...causes,
    ...members.flatMap(({ clientProblems }) => clientProblems),
    {
      code: 'NO_QUORUM',
      message: `No quorum answers${members.length > 0 ? ` on ${members.map(({ host }) => host).join(', ')}` : ''}.`,
      remedy: 'Run `refloat status` for the least destructive fix.',
    },
  ]);
}
