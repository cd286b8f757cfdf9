import assert from 'node:assert/strict';
import { copyFile, readFile, rm, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { generateIdentity } from 'age-encryption';
import { choose, fetchVerified } from '../../src/activities/drills/fetch.js';
import { prune } from '../../src/activities/schedules/prune.js';
import { locateSnapshot } from '../../src/activities/store/locate.js';
import { storeOf } from '../../src/activities/store/store-of.js';
import { StoreWatch } from '../../src/starter/metrics/store-watch.js';
import { refloat, scratchDir } from '../lab/index.js';
import { resource, withRole } from '../lab/lab.js';
import { refusal } from '../support/refusal.js';
import { manifestOf, sampleSnapshots } from '../support/snapshots.js';
import { withOwnHome } from '../support/stores.js';

const DAY = 86_400_000;

describe('a store that has been in use for a while', function () {
  this.timeout(60_000);
  withOwnHome();
  let snapshot, dir, cluster, store;
  before(async () => ({ snapshot } = await sampleSnapshots()));
  beforeEach(async () => {
    dir = scratchDir();
    const identity = { file: join(dir, 'age.key') };
    await writeFile(identity.file, await generateIdentity());
    const backup = { store: { path: join(dir, 'store') }, encryption: { identity } };
    cluster = resource('EtcdCluster', { name: 'main' }, { hostSelector: withRole('etcd'), backup });
    store = storeOf(cluster);
  });

  function save(name, daysAgo, changes) {
    const host = resource('Host', { name: 'a', labels: { role: 'etcd' } }, { address: '192.0.2.1' });
    const site = JSON.stringify({ version: 1, cluster: 'main', documents: [host, cluster], servers: [] });
    const createdAt = new Date(Date.now() - daysAgo * DAY).toISOString();
    const kept = { secrets: [], missing: [] };
    return store.publish(
      name,
      async (into) => void into.write(snapshot),
      (facts) => manifestOf(facts, { operation: name, createdAt, kept, ...changes }),
      { companions: Promise.resolve({ site, secrets: Buffer.from('keys') }) },
    );
  }
  const fileOf = (name) => join(store.location, name);
  const toDrill = (clusterId) => choose({ operation: 'drill-1', cluster, wanted: 'latest', clusterId });
  async function flipByte(name) {
    const bytes = await readFile(fileOf(name));
    bytes[bytes.length - 2] ^= 1;
    await writeFile(fileOf(name), bytes);
  }
  async function init() {
    const args = ['init', '--from-store', 'store', '--age-identity', 'age.key', '--dry-run', '-o', 'json'];
    return JSON.parse((await refloat(args, { cwd: dir, env: process.env })).stdout);
  }
  async function watched(clusterId) {
    const watch = new StoreWatch({ ...cluster, clusterId }, assert.fail);
    await watch.refresh();
    return watch.last;
  }

  for (const [code, harm, warnings] of [
    ['SNAPSHOT_MISSING', () => rm(fileOf('new.secrets.tar.age')), 1],
    ['SNAPSHOT_TRUNCATED', () => truncate(fileOf('new.site'), 9), 1],
    ['SNAPSHOT_CORRUPT', () => flipByte('new.secrets.tar.age'), 0],
  ]) {
    it(`fails the drill with ${code} for a file beside the snapshot, which can still be restored`, async () => {
      const drilled = { operation: 'drill-1', cluster, manifest: await save('new', 1) };
      assert.ok((await fetchVerified(drilled, {})).plainPath);
      await harm();
      assert.equal((await fetchVerified(drilled, {})).fault.code, code);
      for (const wanted of ['latest', 'new'])
        assert.equal((await locateSnapshot(store, wanted)).warnings?.length ?? 0, warnings);
    });
  }

  it('writes the file from the newest whose secrets open and whose date is past, and stops at a wrong key', async () => {
    await Promise.all([save('ahead', -9), save('lost', 1), save('flipped', 2), save('whole', 3)]);
    await Promise.all([rm(fileOf('lost.secrets.tar.age')), flipByte('flipped.secrets.tar.age')]);
    const { snapshot: chosen, warnings } = await init();
    assert.deepEqual(
      [chosen, ...warnings.map(({ code }) => code)],
      ['whole', 'LATEST_UNCERTAIN', 'SNAPSHOT_MISSING', 'SNAPSHOT_CORRUPT'],
    );
    await writeFile(join(dir, 'age.key'), await generateIdentity());
    assert.equal((await init()).code, 'BACKUP_KEY_WRONG');
  });

  it('takes none that is dated in the future for the latest', async () => {
    await save('ahead', -9);
    await refusal(toDrill(), 'STORE_EMPTY', /in the future/);
    await save('real', 1);
    assert.equal((await toDrill()).name, 'real');
    await refusal(locateSnapshot(store, 'latest'), 'LATEST_UNCERTAIN', /"ahead" is dated.*"real"/);
    assert.equal((await locateSnapshot(store, 'ahead')).name, 'ahead');
  });

  it("neither drills nor counts another cluster's, and tells a complete one from a good one", async () => {
    await save('theirs', 1, { cluster: { name: 'main', id: 'another', etcdClusterId: '1' } });
    await save('lacking', 2, { kept: { secrets: [], missing: ['a key'] } });
    await save('complete', 3);
    assert.deepEqual([(await toDrill()).isShared, (await toDrill('refloat-id')).name], [true, 'lacking']);
    const { newestGood, newestComplete, goodCount } = await watched('refloat-id');
    assert.deepEqual([newestGood.name, newestComplete.name, goodCount], ['lacking', 'complete', 2]);
  });

  it('does not prune a copy that a person made', async () => {
    await Promise.all([save('new', 1), save('old', 2)]);
    for (const suffix of ['.json', '.db.age']) await copyFile(fileOf(`old${suffix}`), fileOf(`old-keep${suffix}`));
    await prune(store, { keep: { last: 1 }, timeZone: 'UTC', clusterId: 'refloat-id', asOf: Date.now() });
    assert.deepEqual(
      (await store.entries()).map(({ name }) => name),
      ['new', 'old-keep'],
    );
  });
});
