import type { Finding } from '../errors.js';
import type { Drill, Manifest } from '../snapshot.js';
import { formatAge, toMilliseconds } from '../units.js';

/** A snapshot dated further ahead than this would hide, for as long, that backups have stopped. */
const CLOCK_SKEW_MS = toMilliseconds('1h');

export interface Backup {
  name: string;
  time: number;
  problem?: Finding;
  drill?: Drill;
  manifest?: Pick<Manifest, 'secrets' | 'kept'> & { cluster: { id: string } };
  companionProblems?: Finding[];
}

export function isDatedAhead(time: number, now: number): boolean {
  return time > now + CLOCK_SKEW_MS;
}

/** Which snapshot is the newest cannot be told once a clock has been wrong. */
export function datedAhead(name: string, time: number, instead?: string): Finding {
  return {
    code: 'LATEST_UNCERTAIN',
    message: `${name} is dated ${new Date(time).toISOString()}, which is in the future, so it may not be the latest.`,
    remedy: `Check this machine's clock, or name a snapshot.${instead ? ` The newest with a past date is ${instead}.` : ''}`,
  };
}

/** Leaves out those of another cluster with the same name. With no id to go by, on either side, a snapshot stays. */
export function ofCluster<One extends Backup>(backups: One[], clusterId: string | undefined): One[] {
  return backups.filter(({ manifest }) => !manifest || clusterId === undefined || manifest.cluster.id === clusterId);
}

/** How many things a rebuild on other hosts would lack: infinitely many, without whole secrets and settings. */
export function gapsIn({ manifest, companionProblems = [] }: Pick<Backup, 'manifest' | 'companionProblems'>): number {
  return manifest?.secrets && companionProblems.length === 0 ? (manifest.kept?.missing.length ?? 0) : Infinity;
}

/** What a cluster's snapshots say of how safe it is. */
export interface Assurance {
  newestGood?: Backup;
  /** The newest good one that has the cluster's secrets, and lacks nothing. */
  newestComplete?: Backup;
  goodCount: number;
  lastDrill?: Drill;
  lastPassedDrill?: Drill;
}

export function assess(backups: Backup[], now: number): Assurance {
  const good = backups
    .filter(({ time, problem, drill }) => !problem && drill?.passed !== false && !isDatedAhead(time, now))
    .sort((a, b) => b.time - a.time);
  const drills = backups.flatMap(({ drill }) => drill ?? []).sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
  return {
    newestGood: good[0],
    newestComplete: good.find((one) => gapsIn(one) === 0),
    goodCount: good.length,
    lastDrill: drills[0],
    lastPassedDrill: drills.find(({ passed }) => passed),
  };
}

export interface Freshness {
  fresh: boolean;
  maxAge: string;
  /** The newest good snapshot. */
  snapshot?: string;
  ageSeconds?: number;
  /** Why it is not fresh. */
  problem?: Finding;
}

/** `backups` is undefined when the store could not be read. */
export function judgeFreshness(backups: Backup[] | undefined, maxAge: string, now: number): Freshness {
  if (backups === undefined) {
    const message = 'The store cannot be read, so no snapshot is known to be good.';
    const remedy = 'Put right what is reported of the store.';
    return { fresh: false, maxAge, problem: { code: 'BACKUP_UNKNOWN', message, remedy } };
  }
  const remedy =
    'Run `refloat snapshot save`. Then see `refloat snapshot list` and `refloat ops list`, and whether a worker runs.';
  const { newestGood } = assess(backups, now);
  if (newestGood === undefined) {
    const message =
      backups.length === 0
        ? 'There is no snapshot.'
        : 'Every snapshot is damaged, failed its last drill, or is dated in the future.';
    return { fresh: false, maxAge, problem: { code: 'BACKUP_ABSENT', message, remedy } };
  }
  const ageMs = Math.max(0, now - newestGood.time);
  const found = { maxAge, snapshot: newestGood.name, ageSeconds: Math.floor(ageMs / 1000) };
  if (ageMs <= toMilliseconds(maxAge)) return { fresh: true, ...found };
  const message = `The newest good snapshot, ${newestGood.name}, is ${formatAge(ageMs)} old, and the limit is ${maxAge}.`;
  return { fresh: false, ...found, problem: { code: 'BACKUP_STALE', message, remedy } };
}
