import { digestOf } from './digest.js';
import { mapWorkerPaths, referencesIn } from './documents/references.js';
import type { Finding } from './errors.js';
import type { Applied, ClusterRecord } from './record.js';
import type { Target } from './resources.js';

/**
 * Of what the documents ask of a cluster, as written and with its spares. Paths, logins and where secrets come from
 * differ by machine, and are left out.
 */
export function specDigest({ cluster, hosts }: Target): string {
  const portable = mapWorkerPaths([cluster], () => '');
  for (const { reference } of referencesIn(portable)) {
    Object.assign(reference, { file: undefined, env: undefined, secretRef: undefined });
  }
  return digestOf({
    name: cluster.metadata.name,
    spec: portable[0]?.spec,
    hosts: hosts.map(({ metadata, spec }) => [metadata.name, spec.address]),
  });
}

export function appliedIn(record: ClusterRecord | undefined, { cluster }: Target): Applied | undefined {
  return record?.applied?.[cluster.kind];
}

export function withApplied(
  record: ClusterRecord,
  target: Target,
  origin: Pick<Applied, 'operation' | 'at' | 'by'>,
): ClusterRecord {
  const applied = { ...record.applied, [target.cluster.kind]: { ...origin, digest: specDigest(target) } };
  return { ...record, applied };
}

export function isSpecApplied(record: ClusterRecord | undefined, target: Target): boolean {
  return appliedIn(record, target)?.digest === specDigest(target);
}

/** Why nothing may be pruned or healed by these documents, if that is so. Where none ever were applied, any will do. */
export function checkApplied(record: ClusterRecord | undefined, target: Target): Finding[] {
  const applied = appliedIn(record, target);
  if (applied === undefined || isSpecApplied(record, target)) return [];
  const { by, at } = applied;
  return [
    {
      code: 'SPEC_NOT_APPLIED',
      message: `These documents are not the ones that ${by} applied to ${target.name} at ${at}.`,
      remedy: 'Get the current file, and run `refloat apply` with it wherever this runs from.',
    },
  ];
}
