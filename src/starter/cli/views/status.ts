import type { ClusterStatus, HostStatus } from '../../../activities/cluster-status.js';
import type { Freshness } from '../../../model/backups/freshness.js';
import type { HostSnapshot } from '../../../model/host-snapshot.js';
import type { Manifest } from '../../../model/snapshot.js';
import { countOf, formatAge, formatBytes } from '../../../model/units.js';
import { indent, table } from '../output.js';
import { renderFindings } from './findings.js';

function hostRow(
  { host, state, leader, etcdVersion = '', dbBytes, kubernetesVersion = '', apiServing }: HostStatus,
  withApi: boolean,
): string[] {
  const api = [kubernetesVersion, apiServing === undefined ? '' : apiServing ? 'serving' : 'down'];
  return [
    host,
    ...(withApi ? api : []),
    etcdVersion,
    dbBytes === undefined ? '' : formatBytes(dbBytes),
    leader ? `${state}; leader` : state,
  ];
}

function describeSnapshot(snapshot: Manifest | HostSnapshot): string {
  const detail =
    'where' in snapshot
      ? `on ${snapshot.host}`
      : `${countOf(snapshot.keyCount, 'key')} at revision ${snapshot.revision}`;
  return `${snapshot.name}, ${formatAge(Date.now() - Date.parse(snapshot.createdAt))} old, ${detail}`;
}

function describeFreshness({ fresh, maxAge, snapshot, ageSeconds = 0 }: Freshness): string {
  if (!fresh) return `The backups are NOT fresh: no good snapshot is known from the last ${maxAge}.`;
  return `The backups are fresh: ${snapshot} is good and ${formatAge(ageSeconds * 1000)} old, within ${maxAge}.`;
}

export function renderStatus({
  cluster,
  health,
  summary,
  hosts,
  newestSnapshot,
  backup,
  findings,
  advice,
}: ClusterStatus): string {
  const setAside = hosts.flatMap(({ host, setAside }) =>
    setAside.map(({ path, bytes }) => [host, formatBytes(bytes), path]),
  );
  const withApi = hosts.some(({ kubernetesVersion, apiServing }) => (kubernetesVersion ?? apiServing) !== undefined);
  return [
    `${cluster} is ${health === 'unknown' ? 'in an unknown state' : health}: ${summary}.`,
    indent(
      table([
        ['HOST', ...(withApi ? ['KUBERNETES', 'API'] : []), 'ETCD', 'SIZE', 'STATE'],
        ...hosts.map((host) => hostRow(host, withApi)),
      ]),
    ),
    `Newest snapshot: ${newestSnapshot ? describeSnapshot(newestSnapshot) : 'none'}`,
    ...(backup ? [describeFreshness(backup)] : []),
    ...(setAside.length > 0 ? [`Set-aside data:\n${indent(table(setAside))}`] : []),
    ...(findings.length > 0 ? [renderFindings(findings)] : []),
    ...(advice.length > 0 ? [`Next:\n${indent(advice.map((line) => `- ${line}`).join('\n'))}`] : []),
  ].join('\n\n');
}
