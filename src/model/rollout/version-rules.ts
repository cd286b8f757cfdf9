import type { Finding } from '../errors.js';
import { compareVersions, minorRank } from '../versions.js';

/** What every member must run before the cluster may go to a minor version. Earlier ones lose track of members. */
export const FLOORS: Record<string, string> = { '3.6': '3.5.26', '3.7': '3.6.11' };

export interface Running {
  host: string;
  version: string;
}

const partsOf = (version: string): number[] => version.match(/\d+/g)?.slice(0, 3).map(Number) ?? [];
const minorOf = (version: string, step = 0): string => `${partsOf(version)[0]}.${(partsOf(version)[1] ?? 0) + step}`;

/** The cluster's own version is that of its oldest member. */
export function oldestOf(running: Running[]): Running | undefined {
  return running.toSorted((a, b) => compareVersions(a.version, b.version))[0];
}

export function needsAuthOff(running: Running[], wanted: string): boolean {
  return minorOf(wanted) === '3.5' && running.some(({ version }) => minorOf(version) === '3.4');
}

/** Going back to a version that a member still runs is no downgrade, so a rollout can be turned round halfway. */
export function checkVersionStep(running: Running[], wanted: string, isAuthOn: boolean): Finding[] {
  const oldest = oldestOf(running);
  if (oldest === undefined) return [];
  const { version } = oldest;
  if (compareVersions(wanted, version) < 0) {
    const message = `spec.version is ${wanted}, and no member runs anything older than ${version}.`;
    const remedy = `Set it to ${version} or later. The way back is a new cluster, restored from an earlier snapshot.`;
    return [{ code: 'VERSION_DOWNGRADE', message, remedy }];
  }
  const step = minorRank(wanted) - minorRank(version);
  if (step > 1) {
    const message = `It runs ${version}, and etcd cannot skip a minor version on the way to ${wanted}.`;
    const remedy = `Apply the newest ${minorOf(version, 1)} release first.`;
    return [{ code: 'VERSION_SKIPPED', host: oldest.host, message, remedy }];
  }
  const floor = FLOORS[minorOf(wanted)];
  if (step === 1 && floor !== undefined && compareVersions(version, floor) < 0) {
    const message = `It runs ${version}, and ${minorOf(wanted)} needs every member on ${floor} or later first.`;
    const remedy = `Apply the newest ${minorOf(version)} release, and then ${wanted}.`;
    return [{ code: 'VERSION_TOO_OLD', host: oldest.host, message, remedy }];
  }
  if (!isAuthOn || !needsAuthOff(running, wanted)) return [];
  return [
    {
      code: 'AUTH_BLOCKS_UPGRADE',
      message:
        'Authentication is on, and etcd cannot then be rolled from 3.4 to 3.5, whose log records it differently.',
      remedy: 'Keep untrusted clients away, run `etcdctl auth disable`, apply, and run `etcdctl auth enable`.',
    },
  ];
}

/** Once no member runs the older minor version, etcd raises the cluster's, and refuses the older program. */
export function isLastOfItsMinor(running: Running[], host: string, wanted: string): boolean {
  const older = running.filter(({ version }) => minorRank(version) < minorRank(wanted));
  return older.length === 1 && older[0]?.host === host;
}
