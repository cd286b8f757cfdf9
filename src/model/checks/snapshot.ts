import type { Finding } from '../errors.js';
import type { Situation } from '../situation.js';
import type { SnapshotSource } from '../source.js';
import { peerOf, samePeer, type Member } from '../survey.js';
import { formatBytes } from '../units.js';
import { minorRank } from '../versions.js';

/** `likely` is a snapshot that cannot prove its origin, but whose members had these hosts' addresses. */
export type Origin = 'this' | 'likely' | 'other' | 'unknown';

export function originOf({ members, record }: Situation, { manifest, facts }: SnapshotSource): Origin {
  if (manifest !== undefined && record !== undefined)
    return manifest.cluster.id === record.clusterId ? 'this' : 'other';
  if (facts.members.length === 0) return 'unknown';
  const ours = [...members.map(peerOf), ...members.flatMap(({ settings }) => settings.initialCluster)];
  return facts.members.some((theirs) => ours.some((peer) => samePeer(peer, theirs))) ? 'likely' : 'other';
}

export function describeMembersOf({ facts }: SnapshotSource): string {
  return facts.members.map(({ name, peerUrls }) => `${name} at ${peerUrls[0]}`).join(', ');
}

export function checkOrigin(situation: Situation, snapshot: SnapshotSource, allowOther: boolean): Finding[] {
  if (allowOther || originOf(situation, snapshot) !== 'other') return [];
  const cluster = snapshot.manifest?.cluster;
  const named = cluster === undefined ? '' : ` (${cluster.name}, id ${cluster.id})`;
  return [
    {
      code: 'SNAPSHOT_OF_OTHER_CLUSTER',
      message: `${snapshot.name} is from another cluster${named}, whose members were ${describeMembersOf(snapshot)}.`,
      remedy: 'Choose another snapshot, or pass --allow-other-cluster if this one is meant.',
    },
  ];
}

export function checkFits(
  { host, settings, status }: Pick<Member, 'host' | 'settings' | 'status'>,
  { name, facts, manifest }: SnapshotSource,
): Finding[] {
  const findings: Finding[] = [];
  const own = settings.version || status?.version;
  const version = facts.clusterVersion ?? manifest?.etcdVersion;
  const gap = own && version ? minorRank(own) - minorRank(version) : 0;
  const versions = `${name} is from etcd ${version}, and this host runs ${own}.`;
  if (gap < 0) {
    const remedy = 'Older etcd cannot read newer data: upgrade the hosts, or choose an older snapshot.';
    findings.push({ code: 'SNAPSHOT_TOO_NEW', host, message: versions, remedy });
  }
  if (gap > 1) {
    const remedy = 'Restore it on its own version, upgrade that one minor version at a time, and take a new snapshot.';
    findings.push({ code: 'SNAPSHOT_TOO_OLD', host, message: versions, remedy });
  }
  if (settings.quotaBytes > 0 && facts.bytes >= settings.quotaBytes) {
    findings.push({
      code: 'SNAPSHOT_OVER_QUOTA',
      host,
      message: `${name} is ${formatBytes(facts.bytes)}, over etcd's quota of ${formatBytes(settings.quotaBytes)}, so etcd would refuse writes.`,
      remedy: 'Raise quota-backend-bytes on every member.',
    });
  }
  return findings;
}

/** The restored cluster has the snapshot's users, so Refloat needs a way in to verify it. */
export function checkCredentials(
  { target, members }: Pick<Situation, 'target'> & { members: Pick<Member, 'settings'>[] },
  { name, facts }: SnapshotSource,
): Finding[] {
  const hasWayIn = target.client?.username !== undefined || members.every(({ settings }) => settings.client.tls);
  if (!facts.authEnabled || hasWayIn) return [];
  return [
    {
      code: 'CREDENTIALS_NEEDED',
      message: `${name} has etcd's authentication switched on, and the file gives no user.`,
      remedy: 'Set `client.username` and `client.password` to a user with the root role, as of the snapshot.',
    },
  ];
}
