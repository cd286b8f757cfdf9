import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { resolveReference } from '../../activities/local/references.js';
import { resourceSource } from '../../activities/local/resource-source.js';
import { loadResources } from '../../activities/management/source.js';
import { mapWorkerPaths, nameOfReference, referencesIn } from '../../model/documents/references.js';
import { clustersIn } from '../../model/documents/selection.js';
import { hostedIn } from '../../model/hosted/target.js';
import { LABELS } from '../../model/management/names.js';
import { countOf, listOf } from '../../model/units.js';
import type { CommonFlags } from './flags/common.js';
import type { ResourceFlags } from './flags/resources.js';
import { emit, note } from './output.js';
import { writeIntoFolder, type PrivateFile } from './private-folder.js';

const FILE = 'refloat.yaml';

export interface ExportFlags extends Pick<CommonFlags, 'output'>, ResourceFlags {
  out: string;
  force?: boolean;
}

export async function exportResources(flags: ExportFlags): Promise<void> {
  const { documents: all, passedOver, namespace } = await loadResources(resourceSource()!);
  const loaded = all.filter(({ kind }) => kind !== 'HostedCluster');
  for (const { metadata } of hostedIn(all))
    note(`${metadata.name} is left out: a HostedCluster cannot run without its management cluster.`);
  const folders = new Set<string>();
  const documents = mapWorkerPaths(loaded, (path) => (folders.add(path), path));
  const secrets = new Map<string, PrivateFile>();
  for (const { reference } of referencesIn(documents)) {
    // A Secret's name has no underscore, so no two come to one file.
    const name = `${reference.secretRef!.name}_${reference.secretRef!.key}`;
    const text = await resolveReference(reference, name).catch(() => undefined);
    if (text === undefined) note(`Warning: ${nameOfReference(reference)} does not exist, so ${name} is missing.`);
    else secrets.set(name, { name, text, mode: 0o600 });
    Object.assign(reference, { secretRef: undefined, file: `./${name}` });
  }
  for (const { metadata } of documents) {
    // With it, an apply from the file would replace the controller's schedules.
    delete metadata.namespace;
    delete metadata.labels?.[LABELS.cluster];
  }
  const text = documents.map((document) => stringify(document, { lineWidth: 0, version: '1.1' })).join('---\n');
  const folder = resolve(flags.out);
  await writeIntoFolder(folder, [{ name: FILE, text, mode: 0o600 }, ...secrets.values()], flags.force ?? false);

  for (const reason of passedOver) note(`A cluster is left out. ${reason}`);
  if (folders.size > 0 && !process.env.REFLOAT_FOLDER_ROOT)
    note(
      `The file names ${listOf([...folders])}. Set REFLOAT_FOLDER_ROOT to where this machine has the controller's --folder-root.`,
    );
  const [file, clusters] = [join(folder, FILE), clustersIn(documents).map(({ metadata }) => metadata.name)];
  const summary = `Wrote ${file} for ${listOf(clusters)}, beside ${countOf(secrets.size, 'secret')}. Keep the folder as you keep keys.`;
  emit(flags, { version: 1, namespace, file, clusters, secrets: [...secrets.keys()], passedOver }, summary);
  if (passedOver.length > 0) process.exitCode = 1;
}
