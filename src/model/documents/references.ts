import type { Document, Reference } from '../resources.js';
import { isRecord, valueAt, type Path } from './problem.js';

/** Fields whose keys are the user's own. */
const FREE_FORM = ['matchLabels', 'extraArgs', 'labels', 'nodeSelector', 'serviceAnnotations', 'resources'];

function referencesUnder(value: unknown, path: Path): { path: Path; reference: Reference }[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => referencesUnder(item, [...path, index]));
  if (!isRecord(value) || FREE_FORM.includes(String(path.at(-1)))) return [];
  if ('file' in value || typeof value.env === 'string' || 'secretRef' in value) return [{ path, reference: value }];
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

const PATH_FIELDS = [
  'backup.store.path',
  'backup.drill.programs',
  'artifacts.path',
  'images.archives',
  'network.cni.helm.chart',
  'helm.chart',
];

/** A copy of the documents with each path on the worker changed. Paths on hosts stay as they are. */
export function mapWorkerPaths(documents: Document[], change: (path: string) => string): Document[] {
  const copy = JSON.parse(JSON.stringify(documents)) as Document[];
  for (const { reference } of referencesIn(copy)) if (reference.file) reference.file = change(reference.file);
  for (const document of copy)
    for (const field of PATH_FIELDS) {
      const [name, ...parent] = field.split('.').reverse();
      const holder = valueAt(document.spec, parent.reverse()) as Record<string, string | undefined> | undefined;
      const path = holder?.[name!];
      const isElsewhere = name === 'chart' && (path?.includes('://') === true || holder?.repo !== undefined);
      if (path !== undefined && !isElsewhere) holder![name!] = change(path);
    }
  return copy;
}
