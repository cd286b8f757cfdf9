import { workersLeftOut } from '../../../activities/adoption/kubernetes-findings.js';
import type { Survey } from '../../../activities/adoption/survey.js';
import { sizeProblem } from '../../../model/documents/inspect.js';
import { RefloatError } from '../../../model/errors.js';
import type { DistributionName } from '../../../model/kubernetes.js';
import type { AnyCluster, Cluster, EtcdCluster } from '../../../model/resources.js';

export type Listed = Survey['members'][number];

/** What goes into the file. */
export interface Adoption extends Survey {
  distribution: DistributionName;
  clusters: AnyCluster[];
}

/** For when some member's `role` is taken, because it is a node as well. */
const MEMBER_LABEL = { etcd: 'member' };

const withRole = (role: string): { matchLabels: Record<string, string> } => ({ matchLabels: { role } });
export const isWorker = ({ roles }: Pick<Listed, 'roles'>): boolean => roles.join() === 'worker';

function clustersFor(distribution: DistributionName, survey: Survey, draft: EtcdCluster): AnyCluster[] {
  if (distribution === 'etcd') return [draft];
  const { backup, ...ofEtcd } = draft.spec;
  const isExternal = survey.members.some(({ roles }) => roles.includes('etcd'));
  if (!isExternal && (ofEtcd.etcd || ofEtcd.client)) {
    throw new RefloatError({
      code: 'USAGE',
      message: `--unit, --start, --stop and the --etcd flags are for a standalone or external etcd, and here ${distribution} runs etcd.`,
      remedy: 'Leave them out, or add --distribution etcd if you mean another etcd on these hosts.',
    });
  }
  const etcdRef = { name: `${draft.metadata.name}-etcd` };
  const cluster: Cluster = {
    ...draft,
    kind: 'Cluster',
    spec: {
      distribution,
      controlPlane: { hostSelector: withRole('control-plane'), ...(survey.endpoint && { endpoint: survey.endpoint }) },
      workers: [{ name: 'workers', hostSelector: withRole('worker') }],
      ...(isExternal && { etcdRef }),
      ...(ofEtcd.stateDir && { stateDir: ofEtcd.stateDir }),
      backup,
    },
  };
  const hostSelector = sharesHosts(survey) ? { matchLabels: MEMBER_LABEL } : withRole('etcd');
  return isExternal ? [{ ...draft, metadata: etcdRef, spec: { ...ofEtcd, hostSelector } }, cluster] : [cluster];
}

const sharesHosts = ({ members }: Survey): boolean => members.some(({ roles }) => roles.length > 1);

/** Labels the hosts, servers first, and leaves out the workers that a file has no room for. */
export function adopt(distribution: DistributionName, survey: Survey, draft: EtcdCluster): Adoption {
  const clusters = clustersFor(distribution, survey, draft);
  const isShared = sharesHosts(survey);
  const all = survey.members.map((one): Listed => {
    const labels = { role: one.roles[0]!, ...(isShared && one.roles.includes('etcd') && MEMBER_LABEL) };
    return { ...one, host: { ...one.host, metadata: { ...one.host.metadata, labels } } };
  });
  const members = [...all.filter((one) => !isWorker(one)), ...all.filter(isWorker)];

  const dropped: string[] = [];
  const isTooLarge = (count: number): boolean =>
    sizeProblem([...members.slice(0, count).map(({ host }) => host), ...clusters]) !== undefined;
  while (isWorker(members.at(-1)!) && isTooLarge(members.length)) dropped.unshift(members.pop()!.host.metadata.name);
  const ofSize = dropped.length > 0 ? [workersLeftOut(dropped, 'a file has no room for more Hosts')] : [];
  return { ...survey, distribution, clusters, members, warnings: [...survey.warnings, ...ofSize] };
}
