import { loadTarget } from '../../../../activities/local/documents.js';
import { FolderStore } from '../../../../activities/store/folder-store.js';
import type { Target } from '../../../../model/resources.js';
import type { Manifest } from '../../../../model/snapshot.js';
import { formatAge } from '../../../../model/units.js';

export async function loadStore(
  file: string,
  cluster?: string,
): Promise<{ cluster: string; target: Target; store?: FolderStore }> {
  const target = await loadTarget(file, cluster);
  const path = target.cluster.spec.backup?.store.path;
  return { cluster: target.name, target, store: path === undefined ? undefined : new FolderStore(path, target.name) };
}

export function timeOf({ createdAt }: { createdAt: string }): string {
  return createdAt.replace(/\.[0-9]+Z$/, 'Z');
}

export function ageOf({ createdAt }: { createdAt: string }): string {
  return formatAge(Date.now() - Date.parse(createdAt));
}

export function takenRow(snapshot: { createdAt: string }): string[] {
  return ['Taken', `${timeOf(snapshot)}, ${ageOf(snapshot)} ago`];
}

/** Rows for a table of facts. */
export function originOf(manifest: Manifest): string[][] {
  return [takenRow(manifest), ['Origin', `cluster ${manifest.cluster.name}, host ${manifest.sourceHost}`]];
}
