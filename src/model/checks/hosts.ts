import type { Finding } from '../errors.js';
import { unfinishedEntry } from '../record.js';
import type { Situation, WorkerFacts } from '../situation.js';
import { isRunning, ownLeftovers, type Member } from '../survey.js';
import { formatBytes } from '../units.js';
import { checkValidity } from './certificates.js';

const MIB = 1024 * 1024;
/** etcd allocates its WAL in 64 MB files, and keeps one in reserve. */
const WAL_ROOM = 160 * MIB;
const JOURNAL_ROOM = 8 * MIB;

function checkAccess({ host, facts }: Member): Finding[] {
  const findings: Finding[] = [];
  if (facts.missingUtilities.length > 0) {
    findings.push({
      code: 'UTILITY_MISSING',
      host,
      message: `It has no ${facts.missingUtilities.join(', ')}.`,
      remedy: 'Install coreutils, findutils and util-linux there.',
    });
  }
  if (facts.unwritable.length > 0) {
    findings.push({
      code: 'NOT_WRITABLE',
      host,
      message: `Refloat cannot write to ${facts.unwritable.join(', ')}.`,
      remedy: 'Log in as root or with sudo, or set `stateDir`; and check that the disk is not read-only.',
    });
  }
  if (facts.stateFreeBytes < JOURNAL_ROOM) {
    findings.push(lowOnDisk(host, "Refloat's journal", JOURNAL_ROOM, facts.stateFreeBytes, 'or set `stateDir`'));
  }
  return findings;
}

function checkManagers(member: Member): Finding[] {
  const { service } = member.settings;
  const outsideUnit = service.kind === 'systemd' && isRunning(member) && !member.facts.unitRunning;
  const managers = [...member.facts.otherManagers, ...(outsideUnit ? [`something other than ${service.unit}`] : [])];
  return managers.map((manager) => ({
    code: 'OTHER_MANAGER',
    host: member.host,
    message: `etcd is run by ${manager}, so Refloat could not keep it stopped.`,
    remedy: 'Stop that etcd and what manages it, or give `etcd.unit`, or `etcd.start` and `etcd.stop`, for it.',
  }));
}

function checkSettings({ host, settings }: Member): Finding[] {
  if (!settings.forcesNewCluster) return [];
  const message = 'force-new-cluster is on, so at its next start this member would drop all others from its cluster.';
  return [{ code: 'FORCE_NEW_CLUSTER_ON', host, message, remedy: `Take it out of ${settings.sources.join(' or ')}.` }];
}

function lowOnDisk(host: string, what: string, needed: number, free: number, alternative: string): Finding {
  return {
    code: 'DISK_TOO_SMALL',
    host,
    message: `${what} needs ${formatBytes(needed)} of free disk space, and there is ${formatBytes(free)}.`,
    remedy: `Free some space, ${alternative}.`,
  };
}

/** What any change needs of a host. */
export function checkHost(member: Member): Finding[] {
  return [
    ...checkAccess(member),
    ...checkManagers(member),
    ...checkSettings(member),
    ...checkValidity(member.host, member.certificates, member.facts.clock),
  ];
}

/** What building `bytes` of new data beside the old, and swapping the two, needs of a host. */
export function checkSwap(member: Member, bytes: number): Finding[] {
  const { host, facts } = member;
  const findings = facts.unmovable.map((folder): Finding => ({
    code: 'FOLDER_UNMOVABLE',
    host,
    message: `${folder} is a link, a mount point or a nested WAL folder, so renaming would not set its data aside.`,
    remedy:
      member.settings.service.kind === 'embedded'
        ? 'Mount or link the folder server/db instead.'
        : "Mount or link etcd's data folder itself, and keep a separate WAL outside it with --wal-dir.",
  }));
  const kept = facts.setAside.reduce((sum, { bytes }) => sum + bytes, 0);
  const alternative =
    kept > 0
      ? `or remove set-aside data that you no longer need from ${facts.dataWork} (${formatBytes(kept)})`
      : 'or grow the disk';
  // Earlier operations' working files are removed first.
  const free = ownLeftovers(member).reduce((sum, { bytes }) => sum + bytes, facts.freeBytes);
  if (free < bytes + WAL_ROOM) {
    findings.push(lowOnDisk(host, `Staging in ${facts.dataWork}`, bytes + WAL_ROOM, free, alternative));
  }
  if (facts.wal !== undefined && facts.wal.freeBytes < WAL_ROOM) {
    findings.push(lowOnDisk(host, `Staging in ${facts.wal.work}`, WAL_ROOM, facts.wal.freeBytes, alternative));
  }
  return findings;
}

/** Stopping etcd must not stop the worker, or a Temporal server, that would have to start it again. */
export function checkSurvival({ host, settings, facts }: Member, worker: WorkerFacts): Finding[] {
  if (settings.service.kind === 'commands') return [];
  const stopped = [settings.service.unit, ...facts.boundUnits.map(({ unit }) => unit)];
  const sameMachine = facts.machineId !== '' && facts.machineId === worker.machineId;
  const own = sameMachine ? stopped.filter((unit) => unit === worker.unit) : [];
  const temporal = facts.boundUnits.filter(({ program }) => program.startsWith('temporal')).map(({ unit }) => unit);
  return [...new Set([...own, ...temporal])].map((unit) => ({
    code: 'WOULD_STOP_ITSELF',
    host,
    message: `Stopping etcd stops ${unit}, which runs ${own.includes(unit) ? 'this worker' : 'Temporal'}.`,
    remedy: `Run Refloat outside that unit, or unbind it from ${stopped[0]} and use --local.`,
  }));
}

export function checkNothingUnfinished({ record }: Situation): Finding[] {
  const entry = unfinishedEntry(record);
  if (entry === undefined) return [];
  return [
    {
      code: 'RESTORE_UNFINISHED',
      message: `${entry.operation} ended halfway.`,
      remedy: 'Run `refloat start` to settle it, or restore again.',
    },
  ];
}
