import type { Document, Reference } from '../resources.js';
import { isRecord, type Path } from './problem.js';

function referencesUnder(value: unknown, path: Path): { path: Path; reference: Reference }[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => referencesUnder(item, [...path, index]));
  if (!isRecord(value) || ['matchLabels', 'extraArgs', 'labels'].includes(String(path.at(-1)))) return [];
  if ('file' in value || 'env' in value || 'secretRef' in value) return [{ path, reference: value }];
  return Object.entries(value).flatMap(([key, field]) => referencesUnder(field, [...path, key]));
}

/** For messages. */
export function nameOfReference({ file, env, secretRef }: Reference): string {
  return file ?? (secretRef ? `${secretRef.key} of the Secret ${secretRef.name}` : `$${env}`);
}

/** Everything that the documents expect to find on the worker. A path starts with its document's index. */
export function referencesIn(documents: Document[]): { path: Path; reference: Reference }[] {
  return documents.flatMap(({ spec }, index) => referencesUnder(spec, [index, 'spec']));
}

/** A copy of the documents with each path on the worker changed. Paths on hosts stay as they are. */
export function mapWorkerPaths(documents: Document[], change: (path: string) => string): Document[] {
  const copy = JSON.parse(JSON.stringify(documents)) as Document[];
  for (const { reference } of referencesIn(copy)) if (reference.file) reference.file = change(reference.file);
  for (const { kind, spec } of copy) {
    const store = kind === 'Host' ? undefined : spec.backup?.store;
    const artifacts = kind === 'Host' ? undefined : spec.artifacts;
    for (const folder of [store, artifacts]) if (folder?.path !== undefined) folder.path = change(folder.path);
    const drill = kind === 'Host' ? undefined : spec.backup?.drill;
    if (drill?.programs !== undefined) drill.programs = change(drill.programs);
    const { images, network } = kind === 'Cluster' ? spec : {};
    if (images?.archives !== undefined) images.archives = change(images.archives);
    const helm = network?.cni?.helm;
    if (helm && !helm.chart.includes('://')) helm.chart = change(helm.chart);
  }
  return copy;
}
