import { withGuardedFolder } from '../../../../activities/contents/guarded.js';
import type { KubernetesContents } from '../../../../model/kubernetes.js';
import type { SnapshotFacts } from '../../../../model/snapshot.js';
import { formatBytes, listOf } from '../../../../model/units.js';
import type { CommonFlags } from '../../flags/common.js';
import { emit, indent, note, table } from '../../output.js';
import { originOf, takenRow } from './common.js';
import { obtain } from './obtain.js';

export interface VerifyFlags extends CommonFlags {
  allowDbFile?: boolean;
}

export async function verify(cluster: string | undefined, wanted: string, flags: VerifyFlags): Promise<void> {
  const { facts, ...snapshot } = await withGuardedFolder((dir) => obtain(cluster, wanted, dir, flags));
  const { manifest, holder, createdAt = holder?.createdAt, warnings = [] } = snapshot;

  for (const warning of warnings) note(`Warning: ${warning}`);
  const verdict = facts.hasChecksum
    ? 'is a whole etcd snapshot.'
    : 'is a well-formed etcd database. It has no checksum, so its values could not be checked.';
  const origin = manifest
    ? originOf(manifest)
    : [createdAt ? takenRow({ createdAt }) : ['Origin', 'unknown: it has no manifest']];
  const path = holder?.path ?? snapshot.url ?? snapshot.path;
  emit(
    flags,
    { version: 1, outcome: 'done', code: 'OK', ...snapshot, path, ...facts },
    `${path}${holder ? ` on ${holder.host}` : ''} ${verdict}\n${indent(table([...origin, ...rowsOf(facts)]))}`,
  );
}

function rowsOf(facts: SnapshotFacts): string[][] {
  return [
    ['Revision', facts.revision],
    ['Keys', String(facts.keyCount)],
    ['Size', formatBytes(facts.bytes)],
    ['etcd', facts.clusterVersion ?? 'unknown'],
    ...(facts.kubernetes ? kubernetesRows(facts.kubernetes) : []),
    ['Members', facts.members.map(({ name, peerUrls }) => name || peerUrls.join()).join(', ') || 'none recorded'],
    ['Authentication', facts.authEnabled ? 'on' : 'off'],
    ['Alarms', facts.alarms.join(', ') || 'none'],
    ['SHA-256', facts.sha256],
  ];
}

function kubernetesRows({ version, nodes, tokenHashes }: KubernetesContents): string[][] {
  return [
    ['Kubernetes', version ?? 'of an unknown version'],
    ['Nodes', listOf(nodes) || 'none'],
    ...(tokenHashes.length > 0 ? [['Server token', `its SHA-256 begins with ${tokenHashes.join(' or ')}`]] : []),
  ];
}
