import { formatPath, type Problem } from '../documents/problem.js';
import { quoted } from '../documents/suggest.js';
import type { Document, Plugin } from '../resources.js';

type Named = { kind: string; metadata: { name: string; labels?: Record<string, string> } };

export function isPlugin<One extends { kind: string }>(one: One): one is Extract<One, { kind: Plugin['kind'] }> {
  return one.kind === 'ClusterPlugin' || one.kind === 'MultiClusterPlugin';
}

export const pluginsIn = (documents: Document[]): Plugin[] => documents.filter(isPlugin);

export const isTogether = ({ kind, spec }: Plugin): boolean =>
  kind === 'MultiClusterPlugin' && spec.mode === 'Together';

export function isMeantFor({ kind, spec }: Plugin, cluster: Named): boolean {
  const { name, labels } = cluster.metadata;
  if (kind === 'ClusterPlugin') return spec.clusterRef.kind === cluster.kind && spec.clusterRef.name === name;
  if (cluster.kind !== 'Cluster' && cluster.kind !== 'HostedCluster') return false;
  const wanted = spec.clusterSelector?.matchLabels;
  const isLabelled = wanted !== undefined && Object.entries(wanted).every(([key, value]) => labels?.[key] === value);
  return isLabelled || (spec.clusters?.includes(name) ?? false);
}

/** What decides the outcome of an install. A change to any other field runs none. */
export function contentOf({ spec: { manifests, manifestsFrom, helm, install } }: Plugin): object {
  return { manifests, manifestsFrom, helm, install };
}

function problem(code: Problem['code'], field: (string | number)[], fault: string, remedy: string): Problem {
  const path = ['spec', ...field];
  return { code, path, message: `${formatPath(path)} ${fault}.`, remedy };
}

/** What is wrong between its own fields. */
export function pluginProblems(plugin: Plugin): Problem[] {
  const { kind, spec, metadata } = plugin;
  const [way, other] = (['manifests', 'manifestsFrom', 'helm', 'install'] as const)
    .filter((field) => spec[field] !== undefined)
    .filter((field) => field !== 'manifestsFrom' || spec.manifests === undefined);
  const names = [...(spec.install?.containers ?? []), ...(spec.install?.initContainers ?? [])].map(({ name }) => name);
  return [
    !/^[a-z0-9]([a-z0-9-]{0,51}[a-z0-9])?$/.test(metadata.name) && {
      ...problem('FIELD_INVALID', [], '', 'Choose another.'),
      path: ['metadata', 'name'],
      message: 'metadata.name must be at most 53 lower-case letters, digits and "-".',
    },
    !way && problem('FIELD_MISSING', [], 'installs nothing', 'Add manifests, helm or install.'),
    other && problem('FIELD_CONFLICT', [other], `is set beside spec.${way}`, 'Give each a plugin of its own.'),
    spec.uninstall &&
      !spec.install &&
      problem('FIELD_CONFLICT', ['uninstall'], 'is set without spec.install', 'Remove it.'),
    new Set(names).size < names.length &&
      problem('FIELD_INVALID', ['install'], 'has two containers of one name', 'Give each its own.'),
    isTogether(plugin) &&
      !spec.install &&
      problem('FIELD_CONFLICT', ['mode'], 'is Together, which needs spec.install', 'Remove it.'),
    kind === 'MultiClusterPlugin' &&
      !spec.clusters &&
      !spec.clusterSelector &&
      problem('FIELD_MISSING', [], 'chooses no cluster', 'Add clusters or clusterSelector.'),
  ].filter((one) => typeof one === 'object');
}

function pathBetween(from: string, to: string, all: Plugin[], seen = new Set<string>()): string[] | undefined {
  if (from === to) return [to];
  if (seen.has(from)) return undefined;
  seen.add(from);
  for (const next of all.find(({ metadata }) => metadata.name === from)?.spec.dependsOn ?? []) {
    const rest = pathBetween(next, to, all, seen);
    if (rest) return [from, ...rest];
  }
  return undefined;
}

export function cycleProblems({ metadata: { name }, spec }: Plugin, all: Plugin[]): Problem[] {
  return (spec.dependsOn ?? []).flatMap((needed, index) => {
    const cycle = pathBetween(needed, name, all);
    const fault = `closes a cycle: ${[name, ...(cycle ?? [])].join(' needs ')}`;
    return cycle ? problem('DEPENDENCY_CYCLE', ['dependsOn', index], fault, 'Remove one of these dependencies.') : [];
  });
}

/** Each comes after those that it depends on. They must have no cycle. */
export function inDependencyOrder(plugins: Plugin[]): Plugin[] {
  const ordered = new Set<Plugin>();
  const add = (plugin: Plugin): void => {
    if (ordered.has(plugin)) return;
    plugins.filter(({ metadata }) => plugin.spec.dependsOn?.includes(metadata.name)).forEach(add);
    ordered.add(plugin);
  };
  plugins.forEach(add);
  return [...ordered];
}

/** A file is whole, so nothing that a plugin names can still appear. And it has no cluster in which to run a Job. */
export function problemsInFile(plugin: Plugin, documents: Document[]): Problem[] {
  const { kind, spec } = plugin;
  const all = pluginsIn(documents);
  const clusters = documents.filter((one) => isMeantFor(plugin, one));
  const named: [(string | number)[], string][] =
    kind === 'ClusterPlugin'
      ? [[['clusterRef', 'name'], spec.clusterRef.name]]
      : (spec.clusters ?? []).map((name, index) => [['clusters', index], name]);
  const reaches = (name: string): boolean =>
    all.some((one) => one.metadata.name === name && clusters.every((cluster) => isMeantFor(one, cluster)));
  return [
    ...(spec.install
      ? [problem('NOT_SUPPORTED', ['install'], 'is a Job, which needs a management cluster', 'Use manifests or helm.')]
      : []),
    ...named
      .filter(([, name]) => !clusters.some(({ metadata }) => metadata.name === name))
      .map(([field, name]) =>
        problem('FIELD_INVALID', field, `is ${quoted(name)}, and the file has no such Cluster`, 'Correct it.'),
      ),
    ...(spec.dependsOn ?? []).flatMap((name, index) =>
      reaches(name)
        ? []
        : problem(
            'FIELD_INVALID',
            ['dependsOn', index],
            `is ${quoted(name)}, which is no plugin of the same clusters`,
            'Add it, or correct the name.',
          ),
    ),
    ...cycleProblems(plugin, all),
  ];
}
