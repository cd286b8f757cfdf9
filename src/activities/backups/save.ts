import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { whatIsLacking } from '../../model/checks/verdict.js';
import type { Contact } from '../../model/contact.js';
import { corruptAlarm } from '../../model/defrag.js';
import { RefloatError } from '../../model/errors.js';
import type { Decimal } from '../../model/member.js';
import type { AnyCluster } from '../../model/resources.js';
import type { Manifest } from '../../model/snapshot.js';
import type { SnapshotSource } from '../../model/source.js';
import { reach } from '../members/reach.js';
import { inspectSnapshot } from '../snapshots/inspect.js';
import { PartFile } from '../snapshots/part-file.js';
import type { Transfer } from '../snapshots/transfer.js';
import { gatherSite, type Kept, type SiteRequest } from '../site/gather.js';
import type { SshPool } from '../ssh/pool.js';
import { scratchFolder } from './scratch.js';
import { requireStore } from '../store/store-of.js';

export interface SaveRequest extends Contact {
  cluster: AnyCluster;
  name: string;
  clusterId: string;
  etcdClusterId: Decimal;
  kubernetes?: Manifest['kubernetes'];
  site?: SiteRequest;
  /** A snapshot that is taken before a change holds that change up, and so waits for no other. */
  mayWait?: boolean;
}

export async function saveSnapshot(pool: SshPool, request: SaveRequest, transfer: Transfer): Promise<Manifest> {
  const { cluster, name, operation, etcdClusterId } = request;
  const host = request.host.metadata.name;
  const store = requireStore(cluster);
  const published = await store.find(name);
  if (published?.operation === operation) return published;

  return reach(pool, request, async (member) => {
    // A member that is cut off, or was left out of a restore, hands out snapshots too.
    const status = await member.status();
    const problem = whatIsLacking(status, { etcdClusterId });
    if (problem !== undefined) {
      const message = `Its snapshot could be stale, since ${problem}.`;
      throw new RefloatError({ code: 'MEMBER_NOT_READY', host, message, remedy: 'Run `refloat status`.' });
    }
    // etcd still hands out snapshots, which would push the sound ones out of the store.
    if (status.alarms.includes('CORRUPT')) throw new RefloatError(corruptAlarm());
    const createdAt = new Date().toISOString();
    let kept: Kept | undefined;
    const companions =
      request.site &&
      gatherSite(pool, cluster, request.site, store.encrypts).then((gathered) => {
        kept = gathered.kept;
        return gathered;
      });
    return store.publish(
      name,
      (into) => member.snapshot(into, transfer),
      (facts) => ({
        version: 1,
        name,
        createdAt,
        operation,
        cluster: { name: cluster.metadata.name, id: request.clusterId, etcdClusterId },
        sourceHost: host,
        members: (status.members ?? facts.members).map(({ id, name, peerUrls }) => ({ id, name, peerUrls })),
        revision: facts.revision,
        keyCount: facts.keyCount,
        etcdVersion: status.version,
        kubernetes: request.kubernetes,
        size: facts.bytes,
        sha256: facts.sha256,
        kept,
      }),
      { ...transfer, companions },
    );
  });
}

/** Takes a stand-in's snapshot into the scratch folder. */
export async function captureSnapshot(pool: SshPool, contact: Contact, transfer: Transfer): Promise<SnapshotSource> {
  const path = join(await scratchFolder(contact.operation), 'recovered.db');
  await rm(path, { force: true });
  const file = await PartFile.create(path);
  try {
    await reach(pool, contact, (member) => member.snapshot(file.stream, transfer));
    await finished(file.stream.end());
    await file.sync();
  } finally {
    await file.close();
  }
  return { kind: 'snapshot', name: 'the recovered data', path, facts: await inspectSnapshot(path, transfer) };
}
