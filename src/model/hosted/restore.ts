// What decides whether a hosted cluster may be given other data, and what the operator is told beforehand.
import { RefloatError, type Finding } from '../errors.js';
import type { Plan } from '../operation.js';
import type { HostedCluster } from '../resources.js';
import type { SnapshotSource } from '../source.js';
import { countOf } from '../units.js';
import { minorRank } from '../versions.js';
import type { HostedRecord } from './record.js';

interface Allowances {
  allowOtherCluster?: boolean;
  allowOlderVersion?: boolean;
}

export function checkHostedVersion(
  version: string | undefined,
  { spec }: HostedCluster,
  { allowOlderVersion }: Allowances,
): Finding[] {
  const behind = minorRank(spec.version) - minorRank(version ?? spec.version);
  if (behind === 0 || (behind === 1 && allowOlderVersion)) return [];
  const remedy =
    behind === 1
      ? 'Pass --allow-older-version, and the API server reads it as it would after an upgrade.'
      : 'Restore it into a HostedCluster of its own version.';
  return [
    {
      code: 'KUBERNETES_VERSION_DIFFERS',
      message: `The data is of Kubernetes ${version}, and the control plane runs ${spec.version}.`,
      remedy,
    },
  ];
}

export function checkHostedSnapshot(
  { name, facts, manifest }: SnapshotSource,
  cluster: HostedCluster,
  { clusterId }: HostedRecord,
  allowed: Allowances,
): Finding[] {
  const { kubernetes } = facts;
  if (kubernetes === undefined || kubernetes.etcdPrefix?.startsWith('/refloat/')) {
    const message = `${name} is not the snapshot of one Kubernetes cluster.`;
    return [{ code: 'SNAPSHOT_OF_OTHER_CLUSTER', message, remedy: "Name one from the hosted cluster's own store." }];
  }
  const findings = checkHostedVersion(manifest?.kubernetes?.version ?? kubernetes.version, cluster, allowed);
  if (manifest?.cluster.id !== clusterId && !allowed.allowOtherCluster) {
    const message = manifest
      ? `${name} is of another cluster, named ${manifest.cluster.name}.`
      : `${name} has no manifest to say whose it is.`;
    findings.push({
      code: 'SNAPSHOT_OF_OTHER_CLUSTER',
      message,
      remedy: 'If that is meant, pass --allow-other-cluster.',
    });
  }
  if (kubernetes.encrypted) {
    const message = `${name} has values that are encrypted at rest, and a hosted API server has no key to them.`;
    findings.push({ code: 'ENCRYPTION_KEY_MISSING', message, remedy: 'Restore it into a Cluster that has the key.' });
  }
  return findings;
}

/** What the last restore set aside, unless `operation` names another. */
export function setAsideToUndo(
  { setAside }: HostedRecord,
  operation: string | undefined,
): HostedRecord['setAside'][number] {
  const entry = setAside.findLast((one) => one.operation === (operation ?? one.operation));
  if (entry) return entry;
  const known = setAside.map((one) => one.operation);
  throw new RefloatError({
    code: 'NOTHING_TO_UNDO',
    message: `No data is set aside${operation ? ` by ${operation}` : ''}.`,
    remedy: known.length > 0 ? `Name one of ${known.join(', ')}.` : 'Restore a snapshot instead.',
  });
}

export function hostedRestorePlan(
  { metadata, spec }: HostedCluster,
  record: HostedRecord,
  source: SnapshotSource | { name: string; at: string },
): Plan {
  const [at, size] = 'at' in source ? [source.at] : [source.manifest?.createdAt, countOf(source.facts.keyCount, 'key')];
  const isForeign = 'facts' in source && source.manifest?.cluster.id !== record.clusterId;
  return {
    title: `Restore ${metadata.name} from ${source.name}`,
    facts: [
      { label: 'Data', value: [at ? `as of ${at}` : 'of an unknown time', size].filter(Boolean).join(', ') },
      { label: 'Outage', value: 'its API, while its pods restart. Workers keep running theirs' },
      { label: 'Set aside', value: 'the data that it serves now, for `refloat undo`' },
      ...(spec.etcdRef ? [{ label: `Other tenants of ${spec.etcdRef.name}`, value: 'untouched' }] : []),
    ],
    hosts: [],
    warnings: [
      `Every change to ${metadata.name} since ${at ?? 'then'} is undone. A worker that has joined since is reset, and joins again.`,
      ...(isForeign
        ? [
            "It is another cluster's data. Its workers do not trust this cluster's CA, and its Services need the same spec.network.",
          ]
        : []),
      ...(('warnings' in source && source.warnings) || []),
    ],
  };
}
