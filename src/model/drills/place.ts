import { usableTools } from '../checks/tools.js';
import { RefloatError } from '../errors.js';
import type { Tool } from '../situation.js';
import type { Manifest } from '../snapshot.js';
import type { Member } from '../survey.js';
import { formatBytes } from '../units.js';
import { minorRank } from '../versions.js';
import type { DrillPrograms } from './verdict.js';

/** For the scratch etcd's WAL and programs, and for the live member to go on writing. */
const SPARE_BYTES = 1024 ** 3;

export interface Installed {
  servers: { path: string; version: string }[];
  tools: Tool[];
}

/** As for a restore: etcd reads the data of its own minor version, and of the one before. */
const canRead = (version: string, saved: string): boolean => [0, 1].includes(minorRank(version) - minorRank(saved));

/** The programs that can drill a snapshot of etcd `saved`, nearest version first, or what is lacking. */
export function choosePrograms({ servers, tools }: Installed, saved: string): DrillPrograms | { lacks: string } {
  const fitting = servers
    .filter(({ version }) => canRead(version, saved))
    .toSorted((a, b) => minorRank(a.version) - minorRank(b.version));
  const etcdctl = tools.find(({ program }) => program === 'etcdctl')?.path;
  for (const { path: etcd, version } of fitting) {
    const restoreTool = usableTools(tools, version)[0]?.path;
    if (etcdctl && restoreTool) return { version, etcd, etcdctl, restoreTool };
  }
  if (fitting[0]) return { lacks: etcdctl ? `has no etcdutl for etcd ${fitting[0].version}` : 'has no etcdctl' };
  return { lacks: servers[0] ? cannotRead(servers[0].version, saved) : 'has no etcd' };
}

const cannotRead = (version: string, saved: string): string =>
  `has etcd ${version}, which cannot read a snapshot of ${saved}`;

function programsOn({ settings, status, facts }: Member, manifest: Manifest): DrillPrograms | { lacks: string } {
  const { service, binary, tools } = settings;
  if (service.kind === 'embedded') return { lacks: 'has no etcd program of its own' };
  if (!status?.hasQuorum) return { lacks: 'is not serving' };
  if (status.isLeader) return { lacks: 'is the leader' };
  // The upload and the data built from it are there together.
  const needed = 2 * manifest.size + SPARE_BYTES;
  if (facts.stateFreeBytes < needed)
    return { lacks: `has ${formatBytes(facts.stateFreeBytes)} free of the ${formatBytes(needed)} needed` };
  const { version } = status;
  if (service.kind !== 'staticPod')
    return choosePrograms({ servers: [{ path: binary, version: settings.version }], tools }, manifest.etcdVersion);
  return canRead(version, manifest.etcdVersion)
    ? { version, dataFlag: service.dataFlag }
    : { lacks: cannotRead(version, manifest.etcdVersion) };
}

/** The follower with the most room. `others` says why the worker, and any host that is out of sight, will not do. */
export function chooseDrillHost(
  members: Member[],
  manifest: Manifest,
  others: string[],
): { member: Member; programs: DrillPrograms } {
  const reasons = [...others];
  for (const member of members.toSorted((a, b) => b.facts.stateFreeBytes - a.facts.stateFreeBytes)) {
    const programs = programsOn(member, manifest);
    if (!('lacks' in programs)) return { member, programs };
    reasons.push(`${member.host} ${programs.lacks}`);
  }
  throw nowhereToDrill(manifest, reasons);
}

export function nowhereToDrill({ etcdVersion }: Manifest, reasons: string[]): RefloatError {
  const series = etcdVersion.split('.').slice(0, 2).join('.');
  return new RefloatError({
    code: 'DRILL_NO_ETCD',
    message: `There is nowhere to run a scratch etcd: ${reasons.join('; ')}.`,
    remedy: `Install etcd ${series} with its etcdctl and etcdutl on the worker: on PATH, or in the folder backup.drill.programs.`,
  });
}
