// What is wrong between the fields that say how etcd runs, and how to log in to it.
import type { EtcdCluster, Host } from '../resources.js';
import { formatPath, valueAt, type DocumentProblem, type Path, type Problem } from './problem.js';
import { repeats } from './repeats.js';
import { ALTERNATIVES, inherit } from './selection.js';
import { quoted } from './suggest.js';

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

export function overrideProblems(cluster: EtcdCluster, hosts: Host[]): DocumentProblem[] {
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

export function clientProblems(cluster: EtcdCluster): DocumentProblem[] {
  const pairs: [string, string][] = [
    ['cert', 'key'],
    ['username', 'password'],
  ];
  return unpaired(cluster.spec.client ?? {}, ['spec', 'client'], pairs).map((problem) => ({
    ...problem,
    document: cluster,
  }));
}
