// Snapshots made by real etcd, for the tests that read, damage and store them.
import { createHash } from 'node:crypto';
import { copyFile, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { connect } from '../lab/etcd-data.js';
import { scratchDir, startLoopbackLab } from '../lab/index.js';

export const QUICK_ETCD = { ETCD_HEARTBEAT_INTERVAL: 50, ETCD_ELECTION_TIMEOUT: 500, ETCD_BCRYPT_COST: 4 };
const TRANSACTION_SIZE = 100;

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest();

export async function withClient(lab, use, host = lab.hosts[0]) {
  const client = await connect(lab, host);
  return Promise.resolve(use(client)).finally(() => client.close());
}

/** Writes `keys` small keys, then rewrites, deletes and revives some, and adds values larger than a page. */
export async function writeHistory(client, keys) {
  const key = (index) => `/registry/pods/${String(index).padStart(6, '0')}`;
  async function every(step, operation) {
    const indexes = [...Array(keys).keys()].filter((index) => index % step === 0);
    while (indexes.length > 0) {
      const success = await Promise.all(indexes.splice(0, TRANSACTION_SIZE).map((index) => operation(index).op()));
      await client.kv.txn({ success });
    }
  }
  await every(1, (index) => client.put(key(index)).value(`first ${index}`.repeat(20)));
  await every(3, (index) => client.put(key(index)).value('second'));
  await every(5, (index) => client.delete().key(key(index)));
  await every(10, (index) => client.put(key(index)).value('revived'));
  await client.put('large').value(Buffer.alloc(20_000, 'large'));
  await client.put(Buffer.of(0, 255, 10)).value('');
}

/** Every live key with its value, revisions, version and lease, and the cluster's revision. */
export async function everything(client) {
  const { kvs, header } = await client.kv.range({ key: Buffer.of(0), range_end: Buffer.of(0) });
  return { kvs, revision: header.revision };
}

export async function saveSnapshot(lab) {
  const path = join(scratchDir(), 'saved.db');
  await lab.etcdctl(['snapshot', 'save', path], { host: 0 });
  return path;
}

/** Kills the first member, and copies the `db` file out of its data folder. */
export async function copyDbFile(lab) {
  // A snapshot makes etcd commit what it has buffered.
  await saveSnapshot(lab);
  await lab.hosts[0].killEtcd();
  const path = join(scratchDir(), 'db');
  await copyFile(join(lab.hosts[0].dataDir, 'member/snap/db'), path);
  return path;
}

export async function fileOf(bytes, name = 'snapshot.db') {
  const path = join(scratchDir(), name);
  await writeFile(path, bytes);
  return path;
}

let sample;

/** The bytes of two snapshots and a `db` file of one small cluster, made once. The last two hold the same keys. */
export function sampleSnapshots() {
  return (sample ??= (async () => {
    const lab = await startLoopbackLab({ hosts: 1, etcdEnv: QUICK_ETCD });
    try {
      const older = await readFile(await saveSnapshot(lab));
      await withClient(lab, (client) => writeHistory(client, 300));
      const { kvs, revision } = await withClient(lab, everything);
      const snapshot = await readFile(await saveSnapshot(lab));
      return { older, snapshot, db: await readFile(await copyDbFile(lab)), kvs, keyCount: kvs.length, revision };
    } finally {
      await lab.down();
    }
  })());
}

export function manifestOf(facts, changes = {}) {
  return {
    version: 1,
    name: 'unnamed',
    createdAt: new Date().toISOString(),
    operation: 'save-1',
    cluster: { name: 'main', id: 'refloat-id', etcdClusterId: '18446744073709551615' },
    sourceHost: 'etcd-1',
    members: facts.members,
    revision: facts.revision,
    keyCount: facts.keyCount,
    etcdVersion: '3.5.16',
    size: facts.bytes,
    sha256: facts.sha256,
    ...changes,
  };
}

/** Publishes `bytes` in a store. */
export function publishBytes(store, name, bytes, changes) {
  const write = async (into) => void into.write(bytes);
  return store.publish(name, write, (facts) => manifestOf(facts, changes));
}
