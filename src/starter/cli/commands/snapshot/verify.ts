import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { refloatHome } from '../../../../activities/local/home.js';
import { locateSnapshot, type LocatedSnapshot } from '../../../../activities/store/locate.js';
import { verifySnapshot } from '../../../../activities/store/verify.js';
import type { KubernetesContents } from '../../../../model/kubernetes.js';
import type { SnapshotFacts } from '../../../../model/snapshot.js';
import { formatBytes } from '../../../../model/units.js';
import type { CommonFlags } from '../../options.js';
import { emit, indent, table } from '../../output.js';
import { loadStore, originOf } from './common.js';

const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const NODES_SHOWN = 10;

export interface VerifyFlags extends CommonFlags {
  allowDbFile?: boolean;
}

export async function verify(cluster: string | undefined, wanted: string, flags: VerifyFlags): Promise<void> {
  const located = await locate(cluster, wanted, flags.file);
  const { facts } = await withScratch((dir) => verifySnapshot(located, dir, { allowDbFile: flags.allowDbFile }));

  const verdict = facts.hasChecksum
    ? 'is a whole etcd snapshot.'
    : 'is a well-formed etcd database. It has no checksum, so its values could not be checked.';
  const origin = located.manifest ? originOf(located.manifest) : [['Origin', 'unknown: it has no manifest']];
  emit(
    flags,
    { version: 1, outcome: 'done', code: 'OK', ...located, ...facts },
    `${located.path} ${verdict}\n${indent(table([...origin, ...rowsOf(facts)]))}`,
  );
}

/** A file needs no documents, so any machine will do. */
async function locate(cluster: string | undefined, wanted: string, file: string): Promise<LocatedSnapshot> {
  const isNotStored = wanted.includes('/') || wanted.trim() === '' || (wanted.includes('.') && !existsSync(file));
  const loaded = isNotStored && cluster === undefined ? undefined : await loadStore(file, cluster);
  return locateSnapshot(isNotStored ? undefined : loaded?.store, wanted);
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
  const more = nodes.length > NODES_SHOWN ? ` and ${nodes.length - NODES_SHOWN} more` : '';
  return [
    ['Kubernetes', version ?? 'of an unknown version'],
    ['Nodes', nodes.slice(0, NODES_SHOWN).join(', ') + more || 'none'],
    ...(tokenHashes.length > 0 ? [['Server token', `its SHA-256 begins with ${tokenHashes.join(' or ')}`]] : []),
  ];
}
