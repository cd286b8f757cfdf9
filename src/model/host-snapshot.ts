import { quoted } from './documents/suggest.js';
import { RefloatError } from './errors.js';
import type { Layout } from './kubernetes.js';

/** A snapshot that the distribution took by itself, and keeps outside Refloat's store. */
export interface HostSnapshot {
  name: string;
  createdAt: string;
  /** Of the file as it is, which may be zipped. */
  size?: number;
  /** Of one that is `unreachable`, only an ETCDSnapshotFile object tells. */
  where: 'host' | 'unreachable' | 's3';
  /** HOST:/PATH, as `--snapshot` takes it, or a URL. */
  location: string;
  /** The Host's name, or the Node's where no Host is known to be that Node. In S3, the server that took it. */
  host?: string;
  path?: string;
}

export function takesOwnSnapshots({ distribution }: Layout): boolean {
  return distribution === 'rke2' || distribution === 'k3s';
}

/** Reads HOST:/PATH. A URL is none. */
export function hostPathIn(wanted: string): { host: string; path: string } | undefined {
  const [, host, path] = /^([^/]+):(\/(?!\/)[^\0]*)$/.exec(wanted) ?? [];
  return host === undefined || path === undefined ? undefined : { host, path };
}

export const fileNameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** RKE2 and k3s list every file in their folder, even one that is still being written. */
export function isListed({ name }: HostSnapshot): boolean {
  return !name.startsWith('.') && !name.endsWith('.part');
}

const TIME_IN_NAME = /-([0-9]{10})(\.zip)?$/;

/** The time in its name counts, since copying a file changes the file's own. */
export function snapshotOnHost(host: string, path: string, size: number | undefined, changedMs: number): HostSnapshot {
  const seconds = TIME_IN_NAME.exec(path)?.[1];
  const createdAt = new Date(seconds === undefined ? changedMs : Number(seconds) * 1000).toISOString();
  return { name: fileNameOf(path), createdAt, size, where: 'host', location: `${host}:${path}`, host, path };
}

/** They are named NAME-NODE-SECONDS. Any other object is someone else's. */
export function snapshotInBucket(
  url: string,
  size: number,
  hostsByNode: Map<string, string>,
): HostSnapshot | undefined {
  const seconds = TIME_IN_NAME.exec(url)?.[1];
  if (seconds === undefined || size === 0) return undefined;
  const nodes = [...hostsByNode.keys()].filter((node) => url.replace(TIME_IN_NAME, '').endsWith(`-${node}`));
  const host = hostsByNode.get(nodes.toSorted((a, b) => b.length - a.length)[0] ?? '');
  const createdAt = new Date(Number(seconds) * 1000).toISOString();
  return { name: fileNameOf(url), createdAt, size, where: 's3', location: url, host };
}

/** Clusters may share a folder in S3, so only what one of this cluster's servers took counts there. */
export function countsAsLatest({ where, host }: HostSnapshot): boolean {
  return where === 'host' || (where === 's3' && host !== undefined);
}

export function newestFirst<One extends { createdAt: string }>(snapshots: One[]): One[] {
  return snapshots.toSorted((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
}

/** Every copy of a name, which may be given without its `.zip`. */
export function snapshotsNamed(snapshots: HostSnapshot[], wanted: string): HostSnapshot[] {
  const exact = snapshots.filter(({ name }) => name === wanted);
  return exact.length > 0 ? exact : snapshots.filter(({ name }) => name === `${wanted}.zip`);
}

export function outOfReach(location: string, reason: string): RefloatError {
  return new RefloatError({
    code: 'SNAPSHOT_OUT_OF_REACH',
    message: `${location} cannot be fetched. ${reason}`,
    remedy: 'Choose another snapshot, or copy this one to this machine and give the path of the copy.',
  });
}

/** The one copy that can be fetched, or undefined when there is no such name at all. */
export function chooseNamed(snapshots: HostSnapshot[], wanted: string): HostSnapshot | undefined {
  const copies = snapshotsNamed(snapshots, wanted);
  const usable = copies.filter(({ where }) => where === 'host');
  if (usable.length > 1) {
    throw new RefloatError({
      code: 'SNAPSHOT_AMBIGUOUS',
      message: `${usable.length} files are named ${quoted(wanted)}.`,
      remedy: `Say which: ${usable.map(({ location }) => JSON.stringify(location)).join(' or ')}.`,
    });
  }
  const [copy] = [...usable, ...copies.filter(({ where }) => where === 's3'), ...copies];
  if (copy?.where === 'unreachable') throw outOfReach(copy.location, `${copy.host} is out of reach, or left out.`);
  return copy;
}
