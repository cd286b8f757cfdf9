import { digestOf } from './digest.js';
import { mapWorkerPaths, referencesIn } from './documents/references.js';
import type { Finding } from './errors.js';
import type { ClusterRecord } from './record.js';
import type { Target } from './resources.js';

/** Of what the documents ask of a cluster. Paths, logins and where secrets come from differ by machine, and are left out. */
export function specDigest({ cluster, hosts }: Target): string {
  const portable = mapWorkerPaths([cluster], () => '');
  for (const { reference } of referencesIn(portable)) {
    Object.assign(reference, { file: undefined, env: undefined, secretRef: undefined });
  }
  return digestOf({
    spec: portable[0]?.spec,
    hosts: hosts.map(({ metadata, spec }) => [metadata.name, spec.address]),
  });
}

/** Whether the hosts last had other documents applied. Where none ever were, any will do. */
export function isSpecSuperseded(record: ClusterRecord | undefined, target: Target): boolean {
  return record?.applied !== undefined && record.applied.digest !== specDigest(target);
}

/** Why nothing may be pruned or healed by these documents, if that is so. */
export function checkApplied(record: ClusterRecord | undefined, target: Target): Finding[] {
  if (!record?.applied || !isSpecSuperseded(record, target)) return [];
  const { by, at } = record.applied;
  return [
    {
      code: 'SPEC_NOT_APPLIED',
      message: `These documents are not the ones that ${by} applied to ${target.name} at ${at}.`,
      remedy: 'Get the current file, and run `refloat apply` with it wherever this runs from.',
    },
  ];
}
