import type { Found } from '../../../../activities/backups/sync/find.js';
import { problemsOf } from '../../../../activities/store/entries.js';
import { required } from '../../../../activities/store/locate.js';
import type { SnapshotStore } from '../../../../activities/store/store.js';
import type { Filter } from '../../../../model/contents/filter.js';
import { describeFinding, findingsOf } from '../../../../model/errors.js';
import { newestFirst, takesOwnSnapshots, type HostSnapshot } from '../../../../model/host-snapshot.js';
import type { Target } from '../../../../model/resources.js';
import type { Drill, Manifest } from '../../../../model/snapshot.js';
import { formatBytes, listOf } from '../../../../model/units.js';
import type { CommonFlags } from '../../flags/common.js';
import { emit, note, table } from '../../output.js';
import { ageOf, loadStore, timeOf } from './common.js';

type Listed = HostSnapshot | (Manifest & { where: 'store'; path: string; drill?: Drill; usedBy: string[] });

const REMARKS = { host: '', unreachable: ' (out of reach)', s3: '' };

function provenCell(drill: Drill | undefined): string {
  return drill ? `${drill.passed ? '' : 'FAILED '}${ageOf({ createdAt: drill.at })} ago` : 'never';
}

/** The rest is known of a server's file only once it has been read. */
function cellsOf(snapshot: Listed): Record<string, string | undefined> {
  const size = snapshot.where === 'store' ? (snapshot.storedSize ?? snapshot.size) : snapshot.size;
  const common = {
    NAME: snapshot.name,
    TAKEN: timeOf(snapshot),
    AGE: ageOf(snapshot),
    SIZE: size === undefined ? undefined : formatBytes(size),
  };
  if (snapshot.where !== 'store')
    return { ...common, HOST: snapshot.host, WHERE: snapshot.location + REMARKS[snapshot.where] };
  return {
    ...common,
    REVISION: snapshot.revision,
    KEYS: String(snapshot.keyCount),
    ETCD: snapshot.etcdVersion,
    KUBERNETES: snapshot.kubernetes?.version,
    HOST: snapshot.sourceHost,
    ENCRYPTED: snapshot.encryption ? 'yes' : 'no',
    PROVEN: provenCell(snapshot.drill),
    WHERE: 'store',
  };
}

function render(snapshots: Listed[], withPlaces: boolean): string {
  const rows = snapshots.map(cellsOf);
  const columns = [
    'NAME',
    'TAKEN',
    'AGE',
    'REVISION',
    'KEYS',
    'SIZE',
    'ETCD',
    'KUBERNETES',
    'HOST',
    'ENCRYPTED',
    'PROVEN',
    ...(withPlaces ? ['WHERE'] : []),
  ].filter((column) => rows.some((row) => row[column] !== undefined));
  return table([columns, ...rows.map((row) => columns.map((column) => row[column] ?? '-'))]);
}

async function inStore(store: SnapshotStore): Promise<{ snapshots: Listed[]; problems: Found['problems'] }> {
  const entries = await store.entries();
  return {
    snapshots: entries.flatMap(({ manifest, problem, path, drill, usedBy }) =>
      manifest && !problem ? { ...manifest, where: 'store' as const, path, drill, usedBy } : [],
    ),
    problems: entries.flatMap(problemsOf),
  };
}

/** The servers' snapshots matter most when the store is lost, so that is only a warning here. */
async function everywhere(
  target: Target,
  store?: SnapshotStore,
): Promise<Omit<Found, 'snapshots'> & { snapshots: Listed[] }> {
  const { listOnHosts } = await import('./on-hosts.js');
  const [found, stored] = await Promise.all([
    listOnHosts(target),
    store && inStore(store).catch((error: unknown) => ({ snapshots: [], problems: findingsOf(error) })),
  ]);
  return {
    snapshots: newestFirst([...(stored?.snapshots ?? []), ...found.snapshots]),
    problems: [...(stored?.problems ?? []), ...found.problems],
    apiAnswered: found.apiAnswered,
  };
}

export interface ListFlags extends CommonFlags {
  containing?: Filter | string;
}

async function showContaining(
  cluster: string,
  listed: Listed[],
  wanted: Filter | string,
  flags: CommonFlags,
): Promise<void> {
  const { firstContaining } = await import('./containing.js');
  const names = listed.map((one) => (one.where === 'store' ? one.name : one.location));
  const { index, matches, unread } = await firstContaining({ cluster, file: flags.file }, names, wanted);
  const found = listed[index]!;
  emit(
    flags,
    { version: 1, outcome: 'done', code: 'OK', cluster, snapshots: [found], matches, unread },
    `${render([found], found.where !== 'store')}\n\nIt is the newest ${unread.length > 0 ? 'readable ' : ''}one with ${listOf(matches)}.`,
  );
}

export async function list(clusterName: string | undefined, flags: ListFlags): Promise<void> {
  const { cluster, target, store } = await loadStore(flags.file, clusterName);
  const withHosts = takesOwnSnapshots(target.layout);
  const listing = withHosts ? await everywhere(target, store) : await inStore(required(store));

  for (const problem of listing.problems) note(`Warning: ${describeFinding(problem)}`);
  if ('apiAnswered' in listing && !listing.apiAnswered) {
    note("No API server answered, so snapshots outside the servers' usual folder and bucket are not listed.");
  }
  if (flags.containing !== undefined) return showContaining(cluster, listing.snapshots, flags.containing, flags);
  const places = [...(store ? [`in ${store.location}`] : []), ...(withHosts ? ['on the servers'] : [])].join(' or ');
  emit(
    flags,
    { version: 1, outcome: 'done', code: 'OK', cluster, store: store?.location, ...listing },
    listing.snapshots.length === 0
      ? `There is no usable snapshot ${places}. Take one with \`refloat snapshot save\`.`
      : render(listing.snapshots, withHosts),
  );
}
