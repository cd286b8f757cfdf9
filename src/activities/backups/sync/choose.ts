import { datedAhead, isDatedAhead } from '../../../model/backups/freshness.js';
import { hostsBesides } from '../../../model/documents/selection.js';
import { nearest, quoted, suggestOneOf } from '../../../model/documents/suggest.js';
import { findingsOf, RefloatError, type Finding } from '../../../model/errors.js';
import {
  chooseNamed,
  countsAsLatest,
  hostPathIn,
  outOfReach,
  type HostSnapshot,
} from '../../../model/host-snapshot.js';
import type { Target } from '../../../model/resources.js';
import { LATEST } from '../../../model/snapshot.js';
import { s3PlaceIn, type S3Place } from '../../../model/store-url.js';
import { listOf } from '../../../model/units.js';
import { isTransient, persist } from '../../patience.js';
import type { SshPool } from '../../ssh/pool.js';
import type { SnapshotStore } from '../../store/store.js';
import { locateSnapshot, objectAt, type LocatedSnapshot } from '../../store/locate.js';
import { bucketOf, s3On } from './buckets.js';
import { filesOn } from './files.js';
import { findHostSnapshots, type Found } from './find.js';

/** Enough for a dropped connection. A host that is really gone is not waited for. */
const PATIENCE_MS = 5000;

export interface Servers extends Pick<Target, 'hosts' | 'layout'> {
  /** These are not contacted. */
  without?: string[];
}

export interface Choice {
  snapshot: HostSnapshot | LocatedSnapshot;
  warnings: string[];
  /** What to add if it turns out to be damaged. */
  ifDamaged?: Finding;
}

function notFound(message: string, remedy: string): RefloatError {
  return new RefloatError({ code: 'SNAPSHOT_NOT_FOUND', message, remedy });
}

async function atPath(pool: SshPool, { hosts, without }: Servers, name: string, path: string): Promise<HostSnapshot> {
  const names = hosts.map(({ metadata }) => metadata.name);
  const host = hosts[names.indexOf(name)];
  const location = `${name}:${path}`;
  if (!host) throw notFound(`${location} names no server of this cluster.`, suggestOneOf(name, names));
  if (without?.includes(name)) throw outOfReach(location, `--without leaves ${name} out.`);

  const [file] = await persist(() => filesOn(pool.shell(host), undefined, [path]), PATIENCE_MS).catch(
    (error: unknown) => {
      throw isTransient(error) ? outOfReach(location, findingsOf(error)[0]?.message ?? '') : error;
    },
  );
  if (file) return file;
  const remedy = 'Check the path, or see the snapshots with `refloat snapshot list`.';
  throw new RefloatError({ code: 'SNAPSHOT_MISSING', host: name, message: `There is no file ${path}.`, remedy });
}

export async function unknownName(
  store: SnapshotStore | undefined,
  { snapshots, problems }: Found,
  wanted: string,
): Promise<RefloatError> {
  const names = [...((await store?.entries()) ?? []), ...snapshots].map(({ name }) => name);
  const meant = nearest(wanted, names);
  const unseen = [...new Set(problems.flatMap(({ host }) => host ?? []))];
  return notFound(
    `There is no snapshot ${quoted(wanted)} ${store ? `in ${store.location} or ` : ''}on the servers` +
      (unseen.length > 0 ? `, of which ${listOf(unseen)} could not be looked at.` : '.') +
      problems.map(({ host, message }) => (host === undefined ? ` ${message}` : '')).join(''),
    `${meant === undefined ? '' : `Did you mean ${quoted(meant)}? `}See \`refloat snapshot list\`.`,
  );
}

const whyPassedOver = ({ where }: HostSnapshot): string =>
  where === 's3' ? "is not known to be this cluster's" : 'cannot be fetched';

/** Never an older one unless that is said: a host that cannot be asked is a refusal, and what is passed over a warning. */
export async function chooseLatest(
  store: SnapshotStore | undefined,
  found: Found,
  without: string[],
  now = Date.now(),
): Promise<Choice> {
  const unseen = found.problems.filter(({ host }) => host !== undefined);
  if (unseen.length > 0) {
    throw new RefloatError(
      unseen.map(({ host, message }) => ({
        code: 'LATEST_UNCERTAIN',
        host,
        message: `It may hold the latest snapshot, and could not be looked at. ${message}`,
        remedy: `Name a snapshot, or restore with --without ${host}.`,
      })),
    );
  }
  const [stored] = (await store?.entries()) ?? [];
  const own = found.snapshots.find(countsAsLatest);
  const time = Math.max(stored?.time ?? -Infinity, own ? Date.parse(own.createdAt) : -Infinity);
  const newer = found.snapshots.find(({ createdAt }) => Date.parse(createdAt) > time);
  const warnings = [
    ...(newer ? [`${newer.location} is newer, from ${newer.createdAt}, and ${whyPassedOver(newer)}.`] : []),
    ...found.problems.map(({ message }) => `The servers' snapshots in S3 do not count for \`latest\`. ${message}`),
    ...without.map((host) => `${host} is left out, so its snapshots do not count for \`latest\`.`),
    ...(found.apiAnswered
      ? []
      : ["No API server answered, so of the servers' snapshots only those in their usual folder count for `latest`."]),
  ];

  if (stored?.time === time) return { snapshot: await locateSnapshot(store, LATEST), warnings };
  if (own === undefined) {
    throw new RefloatError({
      code: 'STORE_EMPTY',
      message: [
        `There is no latest snapshot ${store ? `in ${store.location} or ` : ''}on the servers.`,
        ...warnings,
      ].join(' '),
      remedy: 'Give the path of a snapshot file.',
    });
  }
  if (isDatedAhead(time, now)) throw new RefloatError(datedAhead(own.location, time));
  const message = `${own.location} seems to be the latest snapshot, and it cannot be used.`;
  const remedy = 'To use an older one, name it. See `refloat snapshot list`.';
  return { snapshot: own, warnings, ifDamaged: { code: 'LATEST_UNCERTAIN', message, remedy } };
}

/** An object, read as the servers would. Undefined if none that answers has S3 settings. */
async function inServersBucket(
  pool: SshPool,
  store: SnapshotStore | undefined,
  { hosts, layout, without = [] }: Servers,
  { bucket, key }: S3Place,
): Promise<LocatedSnapshot | undefined> {
  const asking = hostsBesides(hosts, without).map((host) =>
    s3On(pool.shell(host), host, layout).catch(() => undefined),
  );
  const all = (await Promise.all(asking)).flatMap((one) => one ?? []);
  const server = all.find((one) => one.bucket === bucket) ?? (store?.s3?.bucket === bucket ? undefined : all[0]);
  return server && objectAt(bucketOf({ ...server, bucket }, store?.s3), key, store?.keys);
}

async function chooseListed(
  pool: SshPool,
  store: SnapshotStore | undefined,
  servers: Servers,
  wanted: string,
): Promise<Choice> {
  const { layout, without = [] } = servers;
  const hosts = hostsBesides(servers.hosts, without);
  const found = await findHostSnapshots(pool, { hosts, layout, patienceMs: PATIENCE_MS, s3: store?.s3 });
  if (wanted === LATEST) {
    const leftOut = servers.hosts.filter((host) => !hosts.includes(host)).map(({ metadata }) => metadata.name);
    return chooseLatest(store, found, leftOut);
  }
  const snapshot = chooseNamed(found.snapshots, wanted);
  if (snapshot === undefined) throw await unknownName(store, found, wanted);
  return { snapshot, warnings: [] };
}

/** Settles what `locateLocally` could not: HOST:/PATH, a URL, `latest`, or a name that is not in the store. */
export async function chooseSnapshot(
  pool: SshPool,
  store: SnapshotStore | undefined,
  servers: Servers,
  wanted: string,
): Promise<Choice> {
  const given = hostPathIn(wanted);
  if (given) return { snapshot: await atPath(pool, servers, given.host, given.path), warnings: [] };
  const url = s3PlaceIn(wanted);
  if (url) {
    const snapshot = (await inServersBucket(pool, store, servers, url)) ?? (await locateSnapshot(store, wanted));
    return { snapshot, warnings: [] };
  }

  const choice = await chooseListed(pool, store, servers, wanted);
  if (!('where' in choice.snapshot) || choice.snapshot.where !== 's3') return choice;
  const { location, createdAt } = choice.snapshot;
  const place = s3PlaceIn(location);
  const located = place && (await inServersBucket(pool, store, servers, place));
  if (located) return { ...choice, snapshot: { ...located, createdAt } };
  throw outOfReach(location, 'No server that answers has settings for that bucket.');
}
