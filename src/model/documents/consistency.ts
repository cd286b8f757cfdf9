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
import { formatPath, valueAt, type Path, type Problem } from './problem.js';
import {
  ALTERNATIVES,
  clustersIn,
  documentsOf,
  etcdClusterOf,
  hostsIn,
  inherit,
  selectHosts,
  targetOf,
} from './selection.js';
import { nearest, quoted } from './suggest.js';

/** A problem whose path starts within its document. */
export type DocumentProblem = Problem & { document: Document };

/** Each item that has the key of an earlier one, with that one. */
function repeats<Item>(items: Item[], keysOf: (item: Item) => string[]): { item: Item; first: Item }[] {
  const seen = new Map<string, Item>();
  return items.flatMap((item) => {
    const keys = keysOf(item);
    const first = keys.map((key) => seen.get(key)).find((earlier) => earlier !== undefined);
    if (first !== undefined) return [{ item, first }];
    for (const key of keys) seen.set(key, item);
    return [];
  });
}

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

function unpaired(fields: object, path: Path, pairs: [string, string][]): Problem[] {
  return pairs
    .flatMap(([one, other]): [string, string][] => [
      [one, other],
      [other, one],
    ])
    .filter(([given, needed]) => given in fields && !(needed in fields))
    .map(([given, needed]) => ({
      code: 'FIELD_MISSING',
      path: [...path, given],
      inKey: true,
      message: `${formatPath([...path, given])} is set without ${needed}.`,
      remedy: `Add ${needed}, or remove ${given}.`,
    }));
}

function overrideProblems(cluster: EtcdCluster, hosts: Host[]): DocumentProblem[] {
  const path = ['spec', 'etcd'];
  const blame = (host: Host, problem: Problem): DocumentProblem => ({
    ...problem,
    document: valueAt(host, problem.path) === undefined ? cluster : host,
  });

  const withinHosts = hosts.flatMap((host) => {
    const etcd = inherit(cluster, host).spec.etcd ?? {};
    const conflicts = ALTERNATIVES.filter((pair) => pair.every((field) => field in etcd)).map(
      ([one, other]): Problem => ({
        code: 'FIELD_CONFLICT',
        path: [...path, one],
        inKey: true,
        message: `spec.etcd has both ${one} and ${other}.`,
        remedy: 'Keep the one that says how etcd runs.',
      }),
    );
    const halves = unpaired(etcd, path, [
      ['start', 'stop'],
      ['certFile', 'keyFile'],
    ]);
    return [...conflicts, ...halves].map((problem) => blame(host, problem));
  });

  const betweenHosts = (['name', 'peerUrls'] as const).flatMap((field) =>
    repeats(hosts, (host) => [inherit(cluster, host).spec.etcd?.[field] ?? []].flat()).map(({ item, first }) =>
      blame(item, {
        code: 'FIELD_CONFLICT',
        path: [...path, field],
        message: `spec.etcd.${field} is the same for ${quoted(first.metadata.name)} and ${quoted(item.metadata.name)}.`,
        remedy: "Give each Host its own member's.",
      }),
    ),
  );

  // A fault in the cluster's own overrides shows on every host that inherits it.
  const all = [...withinHosts, ...betweenHosts];
  const echoes = repeats(all, ({ document, code, path }) => [
    JSON.stringify([document.kind, document.metadata.name, code, path]),
  ]);
  const dropped = new Set(echoes.map(({ item }) => item));
  return all.filter((problem) => !dropped.has(problem));
}

function etcdProblems(cluster: EtcdCluster, documents: Document[]): DocumentProblem[] {
  const hosts = selectHosts([cluster.spec.hostSelector], documents);
  const client = unpaired(
    cluster.spec.client ?? {},
    ['spec', 'client'],
    [
      ['cert', 'key'],
      ['username', 'password'],
    ],
  );
  return [
    ...emptySelector(cluster, cluster.spec.hostSelector, [], documents),
    ...sharedAddresses(hosts),
    ...overrideProblems(cluster, hosts),
    ...client.map((problem) => ({ ...problem, document: cluster })),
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
