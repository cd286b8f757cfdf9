// All that the controller does differently for a hosted cluster and for one on Hosts.
import { readLedger } from '../../activities/hosted/record.js';
import type { Finding } from '../../model/errors.js';
import { siteOf } from '../../model/hosted/target.js';
import type { ClusterObject, Objects } from '../../model/management/objects.js';
import { dueAfter, hostedDueAfter, type DueRule } from '../../model/management/when-to-run.js';
import { checkHosted } from '../../modules/plane.js';

export interface ClusterRules {
  /** What is wrong with a spec whose documents could be assembled. */
  check: () => Finding[];
  /** Besides its documents, what calls for an apply when it changes. */
  moreInputs: string[];
  applyDue: DueRule;
  deleteDue: DueRule;
  /** Whether its apply waits for that of the EtcdCluster that it names. */
  waitsForEtcd: boolean;
  /** Whether nothing is left of it to take down. */
  hasVanished: () => Promise<boolean>;
}

const ON_HOSTS: ClusterRules = {
  check: () => [],
  moreInputs: [],
  applyDue: dueAfter,
  deleteDue: dueAfter,
  waitsForEtcd: true,
  hasVanished: () => Promise.resolve(false),
};

function ofHosted(cluster: Objects['HostedCluster']): ClusterRules {
  const { status = {} } = cluster;
  return {
    check: () => checkHosted(cluster),
    moreInputs: status.restoredBy ? [status.restoredBy] : [],
    applyDue: (...given) => hostedDueAfter(...given, status),
    deleteDue: (...given) => hostedDueAfter(...given, {}),
    // A tenant that runs must follow the etcd's members while they change.
    waitsForEtcd: status.appliedAt === undefined,
    hasVanished: async () => (await readLedger(siteOf(cluster))).record === undefined,
  };
}

export const rulesOf = (cluster: ClusterObject): ClusterRules =>
  cluster.kind === 'HostedCluster' ? ofHosted(cluster) : ON_HOSTS;
