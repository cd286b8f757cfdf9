// The plugins that a worker installs by itself: manifests, and for a file, charts.
import { createHash } from 'node:crypto';
import { canonicalJson } from '../../model/digest.js';
import { findingsOf, RefloatError, type Finding, sentenceOf } from '../../model/errors.js';
import { siteOf } from '../../model/hosted/target.js';
import { installArguments, releaseOf, uninstallArguments, type Release } from '../../model/plugins/helm.js';
import type { Plugin, Target } from '../../model/resources.js';
import { serversOf } from '../../model/survey.js';
import { hostedApi } from '../hosted/reach.js';
import { surveyHosts, surveyOf } from '../hosts/survey.js';
import { KubernetesApi } from '../kubernetes/api.js';
import { requireServing } from '../kubernetes/readiness.js';
import { chartFiles } from '../nodes/cni.js';
import type { SshPool } from '../ssh/pool.js';
import { helmFilesOf, runHelm, runHelmOn } from './helm.js';
import { inventoriesIn, keyOfItem, writeInventory, type Inventory, type Item } from './inventory.js';
import { Installer, manifestsOf } from './manifests.js';

export interface DirectRequest {
  operation: string;
  target: Target;
}

/** What a plan needs to know of a plugin. One that is installed in part has no digest. */
export interface Outline {
  digest?: string;
  /** Its release, or the objects that it makes. */
  parts: string[];
}

async function apiOf(pool: SshPool, target: Target): Promise<KubernetesApi> {
  if (target.hosted) return hostedApi(siteOf(target.hosted));
  const survey = await surveyHosts(pool, surveyOf(target));
  const problems: Finding[] = [...survey.failures];
  for (const { host, kubernetes } of serversOf(survey).filter((server) => server.kubernetes?.settings.api)) {
    const api = new KubernetesApi(
      pool.shell(target.hosts.find(({ metadata }) => metadata.name === host)!),
      kubernetes!.settings.api!,
    );
    const faults = await requireServing(api).then(() => [], findingsOf);
    if (faults.length === 0) return api;
    problems.push(...faults);
  }
  const down = {
    code: 'API_DOWN',
    message: `No API server of ${target.name} serves.`,
    remedy: 'Run `refloat status`.',
  } as const;
  throw new RefloatError([down, ...problems], { transient: true });
}

/** Of all that it is made from. It fails if the plugin could not be installed anywhere. */
async function digestPlugin(plugin: Plugin, signal: AbortSignal): Promise<string> {
  const { helm } = plugin.spec;
  if (helm) await runHelm(['version'], signal);
  const isLocal = helm?.chart !== undefined && !helm.chart.includes('://') && helm.repo === undefined;
  const unreadable = (error: unknown): never => {
    const message = `The chart of ${plugin.metadata.name} cannot be read: ${sentenceOf(error)}`;
    throw new RefloatError({
      code: 'REFERENCE_UNRESOLVED',
      message,
      remedy: 'Correct spec.helm.chart, or add spec.helm.repo.',
    });
  };
  const parts = helm
    ? [
        canonicalJson([releaseOf(plugin.metadata.name, helm), helm.repo, helm.version]),
        ...Object.values(await helmFilesOf(helm)),
        ...(isLocal ? await chartFiles(helm.chart!).catch(unreadable) : [helm.chart ?? '']),
      ]
    : [canonicalJson(await manifestsOf(plugin))];
  return parts.reduce((hash, part) => hash.update(part).update('\0'), createHash('sha256')).digest('hex');
}

function partsOf(objects: Omit<Item, 'apiVersion'>[], release: Release | undefined): string[] {
  const nameOf = ({ namespace = 'default', name }: Pick<Item, 'namespace' | 'name'>): string =>
    namespace === 'default' ? name : `${namespace}/${name}`;
  const own = objects.filter(({ wasThere }) => !wasThere).map((item) => `the ${item.kind} ${nameOf(item)}`);
  return release ? [...own, `the release ${nameOf(release)}`] : own;
}

export async function outlinePlugin(plugin: Plugin, signal: AbortSignal): Promise<Outline> {
  const { metadata, spec } = plugin;
  const objects = (await manifestsOf(plugin)).map(({ kind, metadata: { namespace, name } }) => ({
    kind,
    namespace,
    name,
  }));
  return {
    digest: await digestPlugin(plugin, signal),
    parts: partsOf(objects, spec.helm && releaseOf(metadata.name, spec.helm)),
  };
}

/** Those that the cluster has, by name. */
export async function listPlugins(pool: SshPool, target: Target): Promise<Record<string, Outline>> {
  const outlineOf = ({ digest, objects, release }: Inventory): Outline => ({
    digest,
    parts: partsOf(objects, release),
  });
  const inventories = await inventoriesIn((await apiOf(pool, target)).objects);
  return Object.fromEntries([...inventories].map(([name, read]) => [name, outlineOf(read())]));
}

/** With no `plugin`, it uninstalls. The inventory names each object before that is made, so a crash loses track of none. */
export async function setPlugin(
  pool: SshPool,
  request: DirectRequest & { name: string; plugin?: Plugin; waitMs: number },
  signal: AbortSignal,
): Promise<void> {
  const { operation, name, plugin, waitMs } = request;
  const api = await apiOf(pool, request.target);
  const inventories = await inventoriesIn(api.objects);
  const before: Inventory = inventories.get(name)?.() ?? { version: 1, objects: [] };
  const installer = new Installer(api.objects, name, signal);
  const digest = plugin && (await digestPlugin(plugin, signal));
  const objects = plugin ? await manifestsOf(plugin) : [];
  const items = await installer.itemsOf(objects, before.objects);
  const release = plugin?.spec.helm && releaseOf(name, plugin.spec.helm);
  const dropped = before.objects.filter((old) => !items.some((item) => keyOfItem(item) === keyOfItem(old)));

  const old = before.release;
  if (old && canonicalJson(old) !== canonicalJson(release))
    await runHelmOn(api, { operation, args: () => uninstallArguments(old, waitMs) }, signal);
  await writeInventory(api.objects, name, { version: 1, objects: [...items, ...dropped], release });
  if (release)
    await runHelmOn(
      api,
      { operation, files: await helmFilesOf(plugin.spec.helm!), args: (folder) => installArguments(plugin, folder) },
      signal,
    );
  for (const [index, object] of objects.entries()) await installer.apply(object, items[index]!);

  const ofOthers = (): Item[] => [...inventories].flatMap(([other, read]) => (other === name ? [] : read().objects));
  const shared = new Set(dropped.length > 0 ? ofOthers().map(keyOfItem) : []);
  await installer.remove(
    dropped.filter((item) => !item.wasThere && !shared.has(keyOfItem(item))),
    waitMs,
  );
  await writeInventory(api.objects, name, plugin && { version: 1, digest, objects: items, release });
}
