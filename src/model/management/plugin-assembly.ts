// Turns a plugin resource into the documents that its workflow takes.
import { digestOf } from '../digest.js';
import { inspectDocuments } from '../documents/inspect.js';
import { formatPath, placeProblems } from '../documents/problem.js';
import { referencesIn } from '../documents/references.js';
import { resolveTarget } from '../documents/target.js';
import type { Finding } from '../errors.js';
import { hasJob } from '../plugins/job.js';
import { contentOf, cycleProblems } from '../plugins/plugins.js';
import type { Document, Plugin } from '../resources.js';
import { asDocument, assemble, checkSecret, withoutRepeats, type Assembly } from './assembly.js';
import { checkConfined, type Confinement } from './confinement.js';
import { pluginsOf, type NamespaceView, type PluginObject } from './objects.js';

/** `lacking` holds up an install, and no uninstall. */
export function assemblePlugin(plugin: PluginObject, view: NamespaceView, confinement: Confinement): Assembly {
  const { kind, metadata } = plugin;
  const place = (): string => `${kind} ${metadata.name}`;
  const { documents, problems } = inspectDocuments([asDocument(plugin, [])]);
  const namesake = pluginsOf(view).find((one) => one.kind !== kind && one.metadata.name === metadata.name);
  const findings: Finding[] = [...placeProblems(problems, place), ...checkConfined(documents, confinement)];
  if (namesake && namesake.metadata.creationTimestamp <= metadata.creationTimestamp)
    findings.push({
      code: 'NAME_REPEATED',
      message: `A ${namesake.kind} has this name too.`,
      remedy: 'Give each its own name.',
    });
  if (findings.length > 0) return { documents: [], digest: '', findings, lacking: [] };

  const uses = referencesIn(documents).filter(({ path }) => path[2] !== 'uninstall');
  const lacking = [
    ...placeProblems(cycleProblems(plugin, pluginsOf(view)), place),
    ...uses.flatMap(({ path, reference }) => checkSecret(reference, formatPath(path.slice(1)), view)),
  ];
  const contents = uses.map(({ reference }) => view.get('Secret', reference.secretRef!.name)?.fingerprint);
  return { documents, digest: digestOf([contentOf(documents[0] as Plugin), contents]), findings, lacking };
}

/** What a worker needs to reach these clusters' APIs. A Job needs only their kubeconfigs. */
export function documentsToReach(
  plugin: PluginObject,
  names: string[],
  view: NamespaceView,
  confinement: Confinement,
): Document[] {
  if (hasJob(plugin, 'install')) return [];
  const all = names.flatMap((name) => {
    const { documents } = assemble((view.get('Cluster', name) ?? view.get('HostedCluster', name))!, view, confinement);
    const workers =
      documents.length > 0 ? resolveTarget(documents, name).workers.map(({ metadata }) => metadata.name) : [];
    return documents.filter(({ kind, metadata }) => kind !== 'Host' || !workers.includes(metadata.name));
  });
  return withoutRepeats(all);
}
