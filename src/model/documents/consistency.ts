import { asKubeadmCluster, hostedIn, hostedTargetOf } from '../hosted/target.js';
import { isPlugin, pluginProblems, pluginsIn } from '../plugins/plugins.js';
import type {
  AnyCluster,
  Cluster,
  Document,
  EtcdCluster,
  Host,
  HostedCluster,
  HostSelector,
  Target,
} from '../resources.js';
import { buildProblems } from './build-problems.js';
import { clientProblems, overrideProblems } from './etcd-problems.js';
import type { DocumentProblem, Path } from './problem.js';
import { repeats } from './repeats.js';
import { clustersIn, documentsOf, etcdClusterOf, hostsIn, selectHosts, targetOf } from './selection.js';
import { nearest, quoted } from './suggest.js';

export function duplicateNames(documents: Document[]): DocumentProblem[] {
  // A cluster is named without its kind, and so is a plugin.
  const keyOf = (one: Document): string[] => [`${one.kind === 'Host'}/${isPlugin(one)}/${one.metadata.name}`];
  return repeats(documents, keyOf).map(({ item, first }) => ({
    code: 'NAME_REPEATED',
    document: item,
    path: ['metadata', 'name'],
    message: `another ${first.kind} is also named ${quoted(item.metadata.name)}.`,
    remedy: 'Give each its own name.',
  }));
}

function emptySelector(
  cluster: AnyCluster,
  selector: HostSelector,
  at: Path,
  documents: Document[],
): DocumentProblem[] {
  if (selectHosts([selector], documents).length > 0) return [];
  const hosts = hostsIn(documents);
  const pairs = (labels = {}): string[] => Object.entries<string>(labels).map(([key, value]) => `${key}: ${value}`);
  const wanted = pairs(selector.matchLabels);
  const present = [...new Set(hosts.flatMap(({ metadata }) => pairs(metadata.labels)))];
  const absent = wanted.find((pair) => !present.includes(pair));
  const meant = absent && nearest(absent.slice(0, 200), present);
  return [
    {
      code: 'SELECTOR_EMPTY',
      document: cluster,
      path: ['spec', ...at, 'hostSelector', 'matchLabels'],
      message: `cluster ${quoted(cluster.metadata.name)} selects no Host with { ${wanted.join(', ')} }.`,
      remedy: meant ? `Did you mean ${quoted(meant)}?` : 'Add a Host with these labels for each member.',
    },
  ];
}

/** The same address behind another jump host or SSH configuration may be another machine. */
export function routeTo({ spec: { address, ssh } }: Host): string {
  const hops = [...(ssh?.jump ?? []), { address, port: ssh?.port }];
  return JSON.stringify([ssh?.config?.file, hops.map((hop) => [hop.address.toLowerCase(), hop.port ?? 22])]);
}

function sharedAddresses(hosts: Host[]): DocumentProblem[] {
  return repeats(hosts, (host) => [routeTo(host)]).map(({ item, first }) => ({
    code: 'HOST_REPEATED',
    document: item,
    path: ['spec', 'address'],
    message: `${quoted(item.metadata.name)} has the same address and SSH port as ${quoted(first.metadata.name)}.`,
    remedy: 'List each machine once.',
  }));
}

function etcdProblems(cluster: EtcdCluster, documents: Document[]): DocumentProblem[] {
  const hosts = selectHosts([cluster.spec.hostSelector], documents);
  return [
    ...emptySelector(cluster, cluster.spec.hostSelector, [], documents),
    ...sharedAddresses(hosts),
    ...overrideProblems(cluster, hosts),
    ...clientProblems(cluster),
  ];
}

function etcdRefProblems(cluster: Cluster, documents: Document[]): DocumentProblem[] {
  const { etcdRef, distribution } = cluster.spec;
  if (etcdRef === undefined) return [];
  const at = { document: cluster, path: ['spec', 'etcdRef'] };
  if (distribution !== 'kubeadm') {
    const message = `spec.etcdRef is for kubeadm, and this cluster is ${distribution}.`;
    return [
      { ...at, code: 'FIELD_CONFLICT', message, remedy: 'Remove it, and select etcd-only servers with the others.' },
    ];
  }
  if (etcdClusterOf(cluster, documents)) return [];
  const message = `no EtcdCluster is named ${quoted(etcdRef.name)}.`;
  return [{ ...at, code: 'FIELD_INVALID', message, remedy: 'Add it, or remove spec.etcdRef if etcd is stacked.' }];
}

/** Where the distribution runs etcd, an override would be ignored. */
function idleOverrides({ layout, hosts, workers }: Target, documents: Document[]): DocumentProblem[] {
  const names = [...hosts, ...workers].map(({ metadata }) => metadata.name);
  return hostsIn(documents)
    .filter(
      ({ metadata: { name }, spec }) => spec.etcd && names.includes(name) && !layout.external?.etcd.includes(name),
    )
    .map((host) => ({
      code: 'FIELD_CONFLICT',
      document: host,
      path: ['spec', 'etcd'],
      inKey: true,
      message: `spec.etcd is for the hosts of an EtcdCluster, and on this one ${layout.distribution} runs etcd.`,
      remedy: 'Remove it.',
    }));
}

function kubernetesProblems(cluster: Cluster, documents: Document[]): DocumentProblem[] {
  const target = targetOf(cluster, documents);
  return [
    ...emptySelector(cluster, cluster.spec.controlPlane.hostSelector, ['controlPlane'], documents),
    ...sharedAddresses(hostsIn(documentsOf({ ...target, pool: undefined }, documents))),
    ...etcdRefProblems(cluster, documents),
    ...buildProblems(cluster).map((problem) => ({ ...problem, document: cluster })),
    ...idleOverrides(target, documents),
  ];
}

function hostedProblems(cluster: HostedCluster, documents: Document[]): DocumentProblem[] {
  const { etcdRef } = cluster.spec;
  const target = hostedTargetOf(cluster, documents);
  const problems = buildProblems(asKubeadmCluster(cluster));
  if (etcdRef && !etcdClusterOf(cluster, documents)) {
    const message = `spec.etcdRef.name is ${quoted(etcdRef.name)}, and there is no such EtcdCluster.`;
    problems.push({
      code: 'FIELD_INVALID',
      path: ['spec', 'etcdRef', 'name'],
      message,
      remedy: 'Create it in the same namespace.',
    });
  }
  return [
    ...problems.map((problem) => ({ ...problem, document: cluster })),
    ...sharedAddresses(target.workers),
    ...idleOverrides(target, documents),
  ];
}

export function clusterProblems(cluster: AnyCluster | HostedCluster, documents: Document[]): DocumentProblem[] {
  if (cluster.kind === 'HostedCluster') return hostedProblems(cluster, documents);
  return cluster.kind === 'Cluster' ? kubernetesProblems(cluster, documents) : etcdProblems(cluster, documents);
}

/** What is wrong between fields and between documents that are each well formed. */
export function inconsistencies(documents: Document[]): DocumentProblem[] {
  return [
    ...duplicateNames(documents),
    ...[...clustersIn(documents), ...hostedIn(documents)].flatMap((cluster) => clusterProblems(cluster, documents)),
    ...pluginsIn(documents).flatMap((plugin) =>
      pluginProblems(plugin).map((problem) => ({ ...problem, document: plugin })),
    ),
  ];
}
