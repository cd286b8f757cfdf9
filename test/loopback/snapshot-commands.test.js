import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { openStore } from '../../src/activities/store/open.js';
import { refloat, scratchDir } from '../lab/index.js';
import { publishBytes, sampleSnapshots } from '../support/snapshots.js';

const DOCUMENTS = `apiVersion: refloat.dev/v1alpha1
kind: Host
metadata: { name: etcd-1, labels: { role: etcd } }
spec: { address: 127.0.0.1 }
---
apiVersion: refloat.dev/v1alpha1
kind: EtcdCluster
metadata: { name: main }
spec:
  hostSelector: { matchLabels: { role: etcd } }
  backup: { store: { path: ./backups } }
`;

describe('refloat snapshot, with no Temporal and no host', function () {
  this.timeout(60_000);
  let sample, cwd, store;
  before(async () => (sample = await sampleSnapshots()));
  beforeEach(() => {
    cwd = scratchDir();
    store = openStore({ store: { path: join(cwd, 'backups') } }, 'main');
  });

  const snapshot = (...args) =>
    refloat(['snapshot', ...args], { cwd, env: { HOME: cwd, REFLOAT_HOME: join(cwd, 'home') } });
  async function outcome(...args) {
    const { code, json } = await snapshot(...args, '-o', 'json');
    return [code, json.code];
  }
  async function fillStore() {
    await writeFile(join(cwd, 'refloat.yaml'), DOCUMENTS);
    await publishBytes(store, 'old', sample.older, { createdAt: '2020-01-01T00:00:00.000Z' });
    await publishBytes(store, 'new one', sample.snapshot);
  }

  it('lists the newest first, and warns of a damaged one on stderr', async () => {
    await fillStore();
    await publishBytes(store, 'damaged', sample.older);
    await writeFile(join(store.location, 'damaged.json'), '');
    const { code, stdout, stderr } = await snapshot('list');
    assert.equal(code, 0);
    assert.match(stdout, /^NAME +TAKEN.*\nnew one .*\nold +2020-01-01T00:00:00Z +[0-9]+ days .*\n$/);
    assert.match(stderr, /MANIFEST_DAMAGED/);

    const { json } = await snapshot('list', 'main', '-o', 'json');
    assert.deepEqual(
      json.snapshots.map(({ path }) => path),
      [join(store.location, 'new one.db'), join(store.location, 'old.db')],
    );
    assert.equal(json.problems.length, 1);
  });

  it('verifies a stored snapshot, however it is named', async () => {
    await fillStore();
    for (const args of [['latest'], ['main', 'new one'], ['main', '--snapshot', 'new one.db']]) {
      const { json } = await snapshot('verify', ...args, '-o', 'json');
      assert.deepEqual([json.name, json.keyCount, json.manifest.sourceHost], ['new one', sample.keyCount, 'etcd-1']);
    }
    assert.deepEqual(await outcome('verify'), [2, 'USAGE']);
    assert.deepEqual(await outcome('verify', ' '), [2, 'SNAPSHOT_NAME_INVALID']);
  });

  it('verifies a file with no refloat.yaml, and keeps no unpacked copy', async () => {
    await writeFile(join(cwd, 'a file.gz'), gzipSync(sample.snapshot));
    const { code, stdout } = await snapshot('verify', 'a file.gz');
    assert.equal(code, 0);
    assert.match(stdout, new RegExp(`whole etcd snapshot.*Origin +unknown.*Keys +${sample.keyCount}\n`, 's'));
    assert.deepEqual(readdirSync(join(cwd, 'home/scratch')), []);

    await writeFile(join(cwd, 'db'), sample.db);
    assert.deepEqual(await outcome('verify', 'db'), [2, 'SNAPSHOT_NO_CHECKSUM']);
    assert.deepEqual(await outcome('verify', 'db', '--allow-db-file'), [0, 'OK']);
    assert.deepEqual(await outcome('verify', 'absent.db'), [2, 'SNAPSHOT_MISSING']);
  });

  it('deletes only by name, and only once agreed', async () => {
    await fillStore();
    assert.match(
      (await snapshot('delete', 'old', '--dry-run', '--yes')).stdout,
      /Afterwards +the store holds 1 snapshot/,
    );
    assert.deepEqual(await outcome('delete', 'old'), [2, 'CONFIRMATION_REQUIRED']);
    assert.deepEqual(await outcome('delete', 'latest', '--yes'), [2, 'SNAPSHOT_NAME_INVALID']);
    assert.deepEqual(await outcome('delete', '../main/old', '--yes'), [2, 'SNAPSHOT_NAME_INVALID']);
    assert.equal(readdirSync(store.location).length, 4);

    assert.deepEqual(await outcome('delete', 'main', 'old', '--yes'), [0, 'OK']);
    assert.deepEqual(readdirSync(store.location).sort(), ['new one.db', 'new one.json']);
    assert.deepEqual(await outcome('delete', 'old', '--yes'), [2, 'SNAPSHOT_NOT_FOUND']);
  });

  it('refuses to save under a bad name before it starts anything', async () => {
    assert.deepEqual(await outcome('save', '--name', 'latest'), [2, 'SNAPSHOT_NAME_INVALID']);
    assert.equal(existsSync(join(cwd, 'home')), false);
  });
});
