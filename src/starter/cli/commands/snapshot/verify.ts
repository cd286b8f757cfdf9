import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { locateLocally } from '../../../../activities/backups/sync/locally.js';
import type { Obtained } from '../../../../activities/backups/sync/obtain.js';
import { refloatHome } from '../../../../activities/local/home.js';
import { locateSnapshot, type LocatedSnapshot } from '../../../../activities/store/locate.js';
import { verified } from '../../../../activities/store/verify.js';
import { findingsOf } from '../../../../model/errors.js';
import { hostPathIn } from '../../../../model/host-snapshot.js';
import type { KubernetesContents } from '../../../../model/kubernetes.js';
import type { SnapshotFacts } from '../../../../model/snapshot.js';
import { schemeOf } from '../../../../model/store-url.js';
import { formatBytes, listOf } from '../../../../model/units.js';
import type { CommonFlags } from '../../options.js';
import { emit, indent, note, table } from '../../output.js';
import { loadStore, originOf, takenRow } from './common.js';

const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface VerifyFlags extends CommonFlags {
  allowDbFile?: boolean;
}

export async function verify(cluster: string | undefined, wanted: string, flags: VerifyFlags): Promise<void> {
  const { facts, ...snapshot } = await withScratch((dir) => obtain(cluster, wanted, dir, flags));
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

/** A file needs no documents unless it is encrypted, so any machine will do. */
async function obtain(
  cluster: string | undefined,
  wanted: string,
  scratchDir: string,
  { file, allowDbFile }: VerifyFlags,
): Promise<Obtained> {
  const check = (located: LocatedSnapshot): Promise<Obtained> => verified(located, scratchDir, { allowDbFile });
  const hasDocuments = existsSync(file);
  const isPath = wanted.includes('/') && !(schemeOf(wanted) && hasDocuments);
  const isFile = isPath || wanted.trim() === '' || (wanted.includes('.') && !hasDocuments);
  if (isFile && !hostPathIn(wanted) && cluster === undefined) {
    try {
      return await check(await locateSnapshot(undefined, wanted));
    } catch (error) {
      if (!hasDocuments || findingsOf(error)[0]?.code !== 'BACKUP_KEY_MISSING') throw error;
    }
  }

  const loaded = await loadStore(file, cluster);
  const located = await locateLocally(loaded.store, loaded.target.layout, wanted);
  if (located) return check(located);
  const { verifyOnHosts } = await import('./on-hosts.js');
  return verifyOnHosts(loaded, wanted, scratchDir, allowDbFile);
}

/** An unpacked copy holds the cluster's secrets, so it must not outlast even an interrupted command. */
async function withScratch<T>(use: (dir: string) => Promise<T>): Promise<T> {
  const dir = join(refloatHome(), 'scratch', `verify-${randomUUID()}`);
  const clean = (): void => {
    for (const signal of ENDING_SIGNALS) process.off(signal, interrupt);
    if (existsSync(dir)) rmSync(dir, { recursive: true, force: true });
  };
  const interrupt = (signal: NodeJS.Signals): void => {
    clean();
    process.kill(process.pid, signal);
  };
  for (const signal of ENDING_SIGNALS) process.on(signal, interrupt);
  return use(dir).finally(clean);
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
