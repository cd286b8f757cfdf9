import { storeOf } from '../../../../activities/store/store-of.js';
import { loadTarget } from '../../../../activities/local/documents.js';
import type { SnapshotStore } from '../../../../activities/store/store.js';
import type { Target } from '../../../../model/resources.js';
import type { Manifest } from '../../../../model/snapshot.js';
import { formatAge } from '../../../../model/units.js';

export async function loadStore(
  file: string,
  cluster?: string,
): Promise<{ cluster: string; target: Target; store?: SnapshotStore }> {
  const target = await loadTarget(file, cluster);
  return { cluster: target.name, target, store: storeOf(target.cluster) };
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
  const { cluster, sourceHost, encryption } = manifest;
  return [
    takenRow(manifest),
    ['Origin', `cluster ${cluster.name}, host ${sourceHost}`],
    ...(encryption ? [['Encrypted to', encryption.recipients.join(', ')]] : []),
  ];
}
