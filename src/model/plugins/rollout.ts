// Where a plugin resource is installed, and where it is to be installed or uninstalled next.
import { digestOf } from '../digest.js';
import { conditionIn, fails, holds, type Verdict } from '../management/conditions.js';
import {
  isBeingDeleted,
  pluginsOf,
  type NamespaceView,
  type Objects,
  type PluginObject,
} from '../management/objects.js';
import type { PluginStatus, Run } from '../management/status.js';
import { countOf } from '../units.js';
import { cycleProblems, isMeantFor, isTogether } from './plugins.js';

export type PluginOutcome = NonNullable<Run['clusters']>[number];
export type PluginEntry = NonNullable<PluginStatus['clusters']>[number];
type Kubernetes = Objects['Cluster' | 'HostedCluster'];

export interface Rollout {
  entries: PluginEntry[];
  install: { name: string; revision: string }[];
  uninstall: string[];
}

/** Their documents travel in one workflow's input. The rest follow in the next. */
const MOST_IN_A_RUN = 20;

const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : 1);

const clusterNamed = (name: string, view: NamespaceView): Kubernetes | undefined =>
  view.get('Cluster', name) ?? view.get('HostedCluster', name);

/** The entries once a run has ended. Of one whose ending is unknown, every cluster that was due may have been touched. */
export function afterRun(entries: PluginEntry[], { clusters = [], code }: Run): PluginEntry[] {
  return entries.flatMap((entry) => {
    const outcome = clusters.find(({ name }) => name === entry.name);
    if (outcome === undefined)
      return code === 'OPERATION_LOST' && entry.state === 'Pending' ? { ...entry, touched: true } : entry;
    if (outcome.state === 'Uninstalled') return [];
    return {
      ...entry,
      state: outcome.state,
      touched: true,
      revision: outcome.state === 'Installed' ? outcome.revision : undefined,
    };
  });
}

function isReady({ metadata, status }: Kubernetes): boolean {
  const ready = conditionIn(status, 'Ready');
  return ready?.status === 'True' && ready.observedGeneration === metadata.generation;
}

function entryIn({ status }: PluginObject, { metadata }: Kubernetes): PluginEntry | undefined {
  return status?.clusters?.find(({ uid }) => uid === metadata.uid);
}

function obstacleToInstall({ spec }: PluginObject, cluster: Kubernetes, view: NamespaceView): string | undefined {
  if (!isReady(cluster)) return 'The cluster is not Ready.';
  const isThere = (one: PluginObject): boolean =>
    !isBeingDeleted(one) &&
    one.status?.observedGeneration === one.metadata.generation &&
    entryIn(one, cluster)?.state === 'Installed';
  const needed = spec.dependsOn?.find(
    (name) => !pluginsOf(view).some((one) => one.metadata.name === name && isThere(one)),
  );
  return needed && `The plugin ${needed} is installed first.`;
}

/** A plugin that stays does not hold up the one that it needs: that could be for ever. */
function obstacleToUninstall({ metadata }: PluginObject, cluster: Kubernetes, view: NamespaceView): string | undefined {
  if (conditionIn(cluster.status, 'Healthy')?.reason === 'Down')
    return 'The cluster is down. With deletionPolicy: Retain it need not be reached.';
  if (cluster.status?.findings) return `The cluster cannot be reached. ${cluster.status.findings[0]?.message}`;
  const goesFirst = (one: PluginObject): boolean =>
    (isBeingDeleted(one) || !isMeantFor(one, cluster)) &&
    (one.spec.dependsOn?.includes(metadata.name) ?? false) &&
    (entryIn(one, cluster)?.touched ?? false) &&
    cycleProblems(one, pluginsOf(view)).length === 0;
  const user = pluginsOf(view).find(goesFirst);
  return user && `The plugin ${user.metadata.name} is uninstalled first.`;
}

/** `digest` is of what it installs. A restore may have undone that. A cluster that goes takes the plugin with it. */
export function planRollout(
  plugin: PluginObject,
  known: PluginEntry[],
  digest: string,
  view: NamespaceView,
  isRunning = false,
): Rollout {
  const { kind, spec } = plugin;
  const present = [...view.list('Cluster'), ...view.list('HostedCluster')].filter((one) => !isBeingDeleted(one));
  const entries: (PluginEntry & { wanted?: string })[] = present.flatMap((cluster) => {
    const { name, uid } = cluster.metadata;
    const { revision, touched, state } = known.find((one) => one.uid === uid) ?? {};
    const isWanted = !isBeingDeleted(plugin) && isMeantFor(plugin, cluster);
    // A run that is open may be touching any cluster that was due.
    const mayHaveIt = touched ?? (isRunning && state === 'Pending');
    if (!isWanted && (!mayHaveIt || spec.deletionPolicy === 'Retain')) return [];
    const wanted = isWanted ? digestOf([digest, uid, cluster.status?.restoredBy]) : undefined;
    const entry = { name, uid, revision, touched, wanted };
    if (isWanted && revision === wanted) return { ...entry, state: 'Installed' as const };
    const message = (isWanted ? obstacleToInstall : obstacleToUninstall)(plugin, cluster, view);
    return {
      ...entry,
      message,
      state: state === 'Failed' ? state : message ? ('Waiting' as const) : ('Pending' as const),
    };
  });
  const named = isBeingDeleted(plugin) ? [] : kind === 'ClusterPlugin' ? [spec.clusterRef.name] : (spec.clusters ?? []);
  for (const name of new Set(named.filter((one) => !entries.some((entry) => entry.name === one))))
    entries.push({
      name,
      state: 'Waiting',
      wanted: '',
      message: `There is no such ${kind === 'ClusterPlugin' ? spec.clusterRef.kind : 'cluster'} in this namespace.`,
    });
  entries.sort(byName);

  // One that has failed goes first, so that a retry stops there again before it reaches any other.
  const due = entries
    .filter(({ state, message }) => state !== 'Installed' && message === undefined)
    .sort((a, b) => Number(b.state === 'Failed') - Number(a.state === 'Failed'));
  const targets = entries.filter(({ wanted }) => wanted !== undefined);
  const installs = due.filter((one) => targets.includes(one));
  const areAllThere = targets.every(({ name, message }) => !message && isReady(clusterNamed(name, view)!));
  const install = isTogether(plugin)
    ? installs.length > 0 && areAllThere
      ? targets
      : []
    : installs.slice(0, MOST_IN_A_RUN);
  return {
    entries: entries.map((entry) => ({ ...entry, wanted: undefined })),
    install: install.map(({ name, wanted }) => ({ name, revision: wanted! })),
    uninstall: due.flatMap(({ name, wanted }) => (wanted === undefined ? name : [])).slice(0, MOST_IN_A_RUN),
  };
}

/** For when no run is open, and none has failed. */
export function verdictOnEntries(entries: PluginEntry[]): Verdict {
  const [first, ...rest] = entries
    .filter(({ state }) => state !== 'Installed')
    .sort((a, b) => Number(!a.message) - Number(!b.message));
  if (first === undefined) return holds('Installed', `It is installed in ${countOf(entries.length, 'cluster')}.`);
  const more = rest.length > 0 ? ` (${rest.length} more in the status.)` : '';
  return fails('Waiting', `${first.name}: ${first.message ?? 'It is next.'}${more}`);
}
