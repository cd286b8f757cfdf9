import { loadTarget } from '../../../../activities/local/documents.js';
import { FolderStore } from '../../../../activities/store/folder-store.js';
import type { Manifest } from '../../../../model/snapshot.js';
import { formatAge } from '../../../../model/units.js';

export async function loadStore(file: string, cluster?: string): Promise<{ cluster: string; store?: FolderStore }> {
  const target = await loadTarget(file, cluster);
  const path = target.cluster.spec.backup?.store.path;
  return { cluster: target.name, store: path === undefined ? undefined : new FolderStore(path, target.name) };
}

export function timeOf({ createdAt }: Manifest): string {
  return createdAt.replace(/\.[0-9]+Z$/, 'Z');
}

export function ageOf({ createdAt }: Manifest): string {
  return formatAge(Date.now() - Date.parse(createdAt));
}

/** Rows for a table of facts. */
export function originOf(manifest: Manifest): string[][] {
  return [
    ['Taken', `${timeOf(manifest)}, ${ageOf(manifest)} ago`],
    ['Origin', `cluster ${manifest.cluster.name}, host ${manifest.sourceHost}`],
  ];
}
