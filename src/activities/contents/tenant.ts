// A hosted cluster's live keys, named as its snapshots name them.
import { join } from 'node:path';
import { dataPrefixOf, type HostedRecord } from '../../model/hosted/record.js';
import { RefloatError } from '../../model/errors.js';
import type { SnapshotFacts } from '../../model/snapshot.js';
import type { MemberConnection } from '../etcd/connection.js';
import { pagesUnder } from '../hosted/keys.js';
import { withTenantEtcd, type Tenancy } from '../hosted/reach.js';
import { readLedger } from '../hosted/record.js';
import { inspectSnapshot } from '../snapshots/inspect.js';
import { DEFAULT_PREFIX } from '../snapshots/kubernetes-keys.js';
import { writeSnapshot } from '../snapshots/snapshot-writer.js';
import type { SshPool } from '../ssh/pool.js';
import type { Entries, Entry } from '../snapshots/entries.js';
import { makeFolder } from './guarded.js';

export type Tenant = Tenancy & { record: HostedRecord };

async function* entriesIn(connection: MemberConnection, { site, record }: Tenant): AsyncGenerator<Entry> {
  const prefix = dataPrefixOf(site, record);
  for await (const { kvs } of pagesUnder(connection, prefix)) {
    for (const { key, value, mod_revision: revision, lease } of kvs) {
      const named = Buffer.concat([Buffer.from(`${DEFAULT_PREFIX}/`), key.subarray(Buffer.byteLength(prefix))]);
      yield { key: named, value, modRevision: Number(revision), isLeased: lease !== '0' };
    }
  }
}

export function tenantEntries(pool: SshPool, tenant: Tenant, signal: AbortSignal): Entries {
  return (visit) =>
    withTenantEtcd(pool, tenant, async (connection) => {
      for await (const entry of entriesIn(connection, tenant)) {
        signal.throwIfAborted();
        visit(entry);
      }
    });
}

/** A snapshot of the hosted cluster as it is now, in `scratchDir`. */
export async function captureTenant(
  pool: SshPool,
  tenancy: Tenancy,
  scratchDir: string,
): Promise<{ plainPath: string; facts: SnapshotFacts }> {
  const { record } = await readLedger(tenancy.site);
  if (record === undefined) {
    const message = `${tenancy.site.name} has not been created yet.`;
    throw new RefloatError({ code: 'HOSTED_NOT_READY', message, remedy: 'Wait for its HostedCluster to be Ready.' });
  }
  const plainPath = join(await makeFolder(scratchDir), 'live.db');
  let revision = 1;
  async function* pairsIn(connection: MemberConnection): AsyncGenerator<Entry> {
    for await (const entry of entriesIn(connection, { ...tenancy, record: record! })) {
      revision = Math.max(revision, entry.modRevision);
      yield entry;
    }
  }
  await withTenantEtcd(pool, tenancy, (connection) =>
    writeSnapshot(plainPath, pairsIn(connection), () => BigInt(revision)),
  );
  return { plainPath, facts: await inspectSnapshot(plainPath) };
}
