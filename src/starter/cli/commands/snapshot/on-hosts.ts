// What the snapshot commands ask of the servers. It brings in SSH, so it is loaded only when it is needed.
import { quote } from 'shlex';
import { unknownName } from '../../../../activities/backups/sync/choose.js';
import { findHostSnapshots, type Found } from '../../../../activities/backups/sync/find.js';
import { obtainSnapshot, type Obtained } from '../../../../activities/backups/sync/obtain.js';
import { captureLive } from '../../../../activities/contents/live.js';
import { captureTenant } from '../../../../activities/contents/tenant.js';
import { SshPool } from '../../../../activities/ssh/pool.js';
import type { SnapshotStore } from '../../../../activities/store/store.js';
import { RefloatError, type Finding } from '../../../../model/errors.js';
import { hostPathIn, snapshotOnHost, snapshotsNamed, type HostSnapshot } from '../../../../model/host-snapshot.js';
import { siteOf } from '../../../../model/hosted/target.js';
import type { Host, Target } from '../../../../model/resources.js';
import type { PooledTarget } from '../../../../model/spares.js';
import { prepareSshAccess } from '../../ssh-prompts.js';

/** A list is worth more soon than complete. A Host's own `connectTimeout` is kept. */
const BRIEF_CONNECT_TIMEOUT = '3s';

async function withHosts<T>(hosts: Host[], use: (pool: SshPool) => Promise<T>): Promise<T> {
  await prepareSshAccess(hosts);
  const pool = new SshPool();
  return use(pool).finally(() => pool.close());
}

export function listOnHosts({ hosts: servers, layout, cluster }: Target): Promise<Found> {
  const hosts = servers.map((host) => ({
    ...host,
    spec: {
      ...host.spec,
      ssh: { ...host.spec.ssh, connectTimeout: host.spec.ssh?.connectTimeout ?? BRIEF_CONNECT_TIMEOUT },
    },
  }));
  return withHosts(hosts, (pool) => findHostSnapshots(pool, { hosts, layout, s3: cluster.spec.backup?.store.s3 }));
}

export function verifyOnHosts(
  { target, store }: { target: Target; store?: SnapshotStore },
  wanted: string,
  scratchDir: string,
  allowDbFile?: boolean,
): Promise<Obtained> {
  const named = hostPathIn(wanted)?.host;
  const asked = target.hosts.filter(({ metadata }) => named === undefined || metadata.name === named);
  return withHosts(asked, (pool) =>
    obtainSnapshot(pool, { store, servers: target, wanted }, scratchDir, { allowDbFile }),
  );
}

export function captureOnHosts(target: PooledTarget, scratchDir: string): ReturnType<typeof captureLive> {
  const { hosted, sharedEtcd: etcd } = target;
  if (hosted)
    return withHosts(etcd?.hosts ?? [], (pool) => captureTenant(pool, { site: siteOf(hosted), etcd }, scratchDir));
  return withHosts(target.hosts, (pool) => captureLive(pool, target, scratchDir));
}

function howToDelete(program: string, { name, location, host, path }: HostSnapshot): Finding {
  const place = path === undefined ? '--s3' : `--dir ${quote(path.slice(0, -name.length - 1) || '/')}`;
  return {
    code: 'SNAPSHOT_NOT_IN_STORE',
    message: `${location} is kept by ${program}, and Refloat deletes only from its own store.`,
    remedy: `As root on ${host ?? 'a server'}, run \`${program} etcd-snapshot delete ${place} ${quote(name)}\`.`,
  };
}

/** Why a snapshot that is not in the store is not deleted. */
export async function refusalToDelete(
  target: Target,
  store: SnapshotStore | undefined,
  wanted: string,
): Promise<RefloatError> {
  const explain = (copies: HostSnapshot[]): RefloatError =>
    new RefloatError(copies.map((copy) => howToDelete(target.layout.distribution, copy)));
  const given = hostPathIn(wanted);
  if (given) return explain([snapshotOnHost(given.host, given.path, undefined, 0)]);
  const found = await listOnHosts(target);
  const copies = snapshotsNamed(found.snapshots, wanted);
  return copies.length > 0 ? explain(copies) : unknownName(store, found, wanted);
}
