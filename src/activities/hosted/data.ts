// One tenant's keys, into a snapshot and out of one. In a snapshot they are under /registry/, as any cluster's are.
import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { IStatusResponse } from 'etcd3';
import { RefloatError } from '../../model/errors.js';
import { dataLost, dataPrefixOf, tenantPrefixOf, type HostedRecord } from '../../model/hosted/record.js';
import type { AnyCluster } from '../../model/resources.js';
import type { Manifest } from '../../model/snapshot.js';
import type { SnapshotSource } from '../../model/source.js';
import type { LiveCluster } from '../../model/survey.js';
import { formatBytes } from '../../model/units.js';
import { scratchFolder } from '../backups/scratch.js';
import { entriesOf } from '../snapshots/entries.js';
import { REQUEST_MS, type MemberConnection } from '../etcd/connection.js';
import { says } from '../etcd/failures.js';
import type { Pair } from '../etcd/keys.js';
import { DEFAULT_PREFIX, hasAt } from '../snapshots/kubernetes-keys.js';
import { writeSnapshot } from '../snapshots/snapshot-writer.js';
import type { Transfer } from '../snapshots/transfer.js';
import type { SshPool } from '../ssh/pool.js';
import { requireStore } from '../store/store-of.js';
import { countUnder, deleteUnder, foldersUnder, pagesUnder, putAll } from './keys.js';
import { memberOf, withTenantEtcd, type Tenancy } from './reach.js';

export interface DataRequest extends Tenancy {
  operation: string;
  record: HostedRecord;
}

export interface Staged {
  /** Its revision may be below those that the cluster's clients have seen. */
  isEtcdNew: boolean;
}

const USUAL_QUOTA = 2 * 1024 ** 3;
const HELD_BYTES = 4 * 1024 ** 2;

/** Later versions of etcd tell it to root alone. */
async function statusOf(
  pool: SshPool,
  { etcd }: Tenancy,
  tenant: MemberConnection,
  live?: LiveCluster,
): Promise<IStatusResponse> {
  const root = live && memberOf(pool, etcd!, live, etcd!.client);
  const call = { action: 'tell its status', deadlineMs: REQUEST_MS };
  return (root ?? tenant)
    .call(call, ({ maintenance }, options) => maintenance.status(options))
    .finally(() => root?.close());
}

/** Whether etcd has the data that the record knows. Its API server may be down, or may not have noticed. */
async function hasOwnData(connection: MemberConnection, { site, record }: DataRequest): Promise<boolean> {
  const key = Buffer.from(`${dataPrefixOf(site, record)}namespaces/kube-system`);
  const { kvs } = await connection.call({ action: 'read a key', deadlineMs: REQUEST_MS }, ({ kv }, options) =>
    kv.range({ key }, options),
  );
  return kvs[0]?.value.includes(record.data.mark ?? '') ?? false;
}

const moved = (key: Buffer, from: string, to: string): Buffer =>
  Buffer.concat([Buffer.from(to), key.subarray(Buffer.byteLength(from))]);

/** Keys with a lease, which are Events, are left out: restored, they would never lapse. */
export async function saveTenant(
  pool: SshPool,
  request: DataRequest & { cluster: AnyCluster; name: string },
  transfer: Transfer,
): Promise<Manifest> {
  const { site, record, operation, cluster, name } = request;
  const store = requireStore(cluster);
  const published = await store.find(name);
  if (published?.operation === operation) return published;

  const path = join(await scratchFolder(operation), 'tenant.db');
  const [prefix, createdAt] = [dataPrefixOf(site, record), new Date().toISOString()];
  let [revision, bytes] = [0n, 0];
  async function* pairsIn(connection: MemberConnection): AsyncGenerator<Pair> {
    for await (const page of pagesUnder(connection, prefix)) {
      transfer.signal?.throwIfAborted();
      revision = BigInt(page.revision);
      for (const { key, value } of page.kvs.filter(({ lease }) => lease === '0')) {
        transfer.onProgress?.({ bytes: (bytes += value.length) });
        yield { key: moved(key, prefix, `${DEFAULT_PREFIX}/`), value };
      }
    }
  }
  try {
    const { version, header } = await withTenantEtcd(pool, request, async (connection, live) => {
      // A snapshot of nothing would be the latest, and would push good ones out of the store.
      if (!(await hasOwnData(connection, request))) throw new RefloatError(dataLost(site));
      await writeSnapshot(path, pairsIn(connection), () => revision);
      return statusOf(pool, request, connection, live);
    });
    const describe: Parameters<typeof store.publish>[2] = (facts) => ({
      version: 1,
      ...{ name, createdAt, operation },
      cluster: { name: site.name, id: record.clusterId, etcdClusterId: header.cluster_id },
      sourceHost: request.etcd?.name ?? `${site.name}-etcd`,
      members: [],
      ...{ revision: facts.revision, keyCount: facts.keyCount, etcdVersion: version },
      kubernetes: { distribution: 'hosted', version: record.data.version },
      ...{ size: facts.bytes, sha256: facts.sha256 },
    });
    return await store.publish(name, (into) => pipeline(createReadStream(path), into), describe, transfer);
  } catch (error) {
    // A compaction has overtaken the reading.
    throw says(error, 'compacted') ? new RefloatError((error as RefloatError).findings, { transient: true }) : error;
  } finally {
    await rm(path, { force: true });
  }
}

/** Passes the cluster's keys on without their prefix, a few megabytes at a time. Gives how many there were. */
async function readLiveKeys(
  { path, facts }: SnapshotSource,
  take: (pairs: Pair[]) => Promise<void>,
  signal?: AbortSignal,
): Promise<number> {
  const from = `${facts.kubernetes?.etcdPrefix ?? DEFAULT_PREFIX}/`;
  let [held, bytes, count]: [Pair[], number, number] = [[], 0, 0];
  const flush = async (): Promise<void> => {
    signal?.throwIfAborted();
    const pairs = held;
    [held, bytes, count] = [[], 0, count + pairs.length];
    await take(pairs);
  };
  const entries = entriesOf(path, () => (bytes > HELD_BYTES ? flush() : undefined));
  await entries((entry) => {
    if (!hasAt(entry.key, 0, from) || entry.isLeased) return;
    const value = Buffer.from(entry.value);
    held.push({ key: moved(entry.key, from, ''), value });
    bytes += value.length;
  });
  await flush();
  return count;
}

/** Deletes the prefixes that the record does not name: expired ones, and what a restore that failed has left. */
export function dropUnrecorded(pool: SshPool, request: DataRequest): Promise<void> {
  const { site, record } = request;
  const kept = [record.data, ...record.setAside].map(({ generation }) => generation);
  return withTenantEtcd(pool, request, async (connection) => {
    for (const generation of await foldersUnder(connection, tenantPrefixOf(site, record)))
      if (!kept.includes(generation)) await deleteUnder(connection, dataPrefixOf(site, record, generation));
  });
}

/** Fills the operation's own prefix, beside the data that is served. A full etcd would stop every tenant's writes. */
export function stageTenant(
  pool: SshPool,
  request: DataRequest & { source: SnapshotSource; quota?: string },
  transfer: Transfer,
): Promise<Staged> {
  const { site, record, operation, source } = request;
  const prefix = dataPrefixOf(site, record, operation);
  return withTenantEtcd(pool, request, async (connection, live) => {
    await deleteUnder(connection, prefix);
    const quota = live?.serving[0].settings.quotaBytes ?? (Number(request.quota) || USUAL_QUOTA);
    const { dbSizeInUse, header } = await statusOf(pool, request, connection, live);
    const room = quota - Number(dbSizeInUse);
    const isEtcdNew =
      BigInt(header.revision) < BigInt(source.facts.revision) || !(await hasOwnData(connection, request));
    // Half as much again, for pages that are not full, and for the clients that go on writing.
    if (source.facts.bytes * 1.5 > room) {
      const message = `etcd has ${formatBytes(Math.max(room, 0))} left of its quota, too little for ${formatBytes(source.facts.bytes)} beside the live data.`;
      throw new RefloatError({ code: 'ETCD_FULL', message, remedy: "Raise quota-backend-bytes in etcd's extraArgs." });
    }
    let bytes = 0;
    const put = async (pairs: Pair[]): Promise<void> => {
      await putAll(
        connection,
        pairs.map(({ key, value }) => ({ key: moved(key, '', prefix), value })),
      );
      transfer.onProgress?.({ bytes: (bytes += pairs.reduce((sum, { value }) => sum + value.length, 0)) });
    };
    const written = await readLiveKeys(source, put, transfer.signal);
    const found = await countUnder(connection, prefix);
    if (found === written) return { isEtcdNew };
    const message = `${written} keys were written under ${prefix}, and it has ${found}.`;
    throw new RefloatError({ code: 'VERIFY_FAILED', message, remedy: 'Restore again.' });
  });
}

/**
 * With the API servers stopped, puts etcd's revision above any that a client has seen. Every old watch is then too old
 * for the next API server, and its client lists again. Gives the number of keys under the generation.
 */
export function outrunWatches(pool: SshPool, request: DataRequest & { generation: string }): Promise<number> {
  const prefix = dataPrefixOf(request.site, request.record, request.generation);
  return withTenantEtcd(pool, request, async (connection) => {
    await putAll(connection, [{ key: Buffer.from(`${prefix}refloat/switch`), value: Buffer.alloc(0) }]);
    await deleteUnder(connection, `${prefix}refloat/`);
    return countUnder(connection, prefix);
  });
}
