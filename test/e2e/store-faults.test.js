import assert from 'node:assert/strict';
import { openStore } from '../../src/activities/store/open.js';
import { makeAgeKey } from '../lab/age.js';
import { startLoopbackLab } from '../lab/index.js';
import { startS3 } from '../lab/s3.js';
import { needsPackages } from '../lab/tools.js';
import { assertServes, expectExit, fileWith, findingOf } from '../support/cluster.js';
import { startS3Front } from '../support/s3-front.js';
import { fileOf, QUICK_ETCD } from '../support/snapshots.js';

describe('a store in S3 that fails', function () {
  this.timeout(180_000);
  let lab, s3, front, encryption, saved;
  const inBucket = (changes) => [
    '-f',
    fileWith(lab, (_, { spec }) => (spec.backup = { store: { s3: { ...s3.spec, ...changes } }, encryption })),
  ];
  const restore = (code, wanted, changes) =>
    expectExit(lab, code, 'restore', '--snapshot', wanted, '--yes', ...inBucket(changes));

  before(async function () {
    this.timeout(600_000);
    await needsPackages(this, 'age', 'seaweedfs');
    [s3, lab] = await Promise.all([startS3(), startLoopbackLab({ hosts: 1, etcdEnv: QUICK_ETCD })]);
    [front, encryption] = [await startS3Front(s3), { identity: (await makeAgeKey()).identity }];
    await lab.put('key', 'saved');
    saved = await lab.dump();
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'base', ...inBucket());
  });
  beforeEach(() => lab.put('key', 'changed'));
  after(() => Promise.all([front?.close(), lab?.down(), s3?.down()]));

  it('refuses a save to a missing bucket, and `status` says why it lists nothing', async () => {
    const absent = inBucket({ bucket: 'absent' });
    assert.equal((await expectExit(lab, 2, 'snapshot', 'save', ...absent)).code, 'STORE_BUCKET_MISSING');
    assert.match((await lab.refloat('status', '-o', 'json', ...absent)).stdout, /STORE_BUCKET_MISSING/);
  });

  it('restores by URL with keys that may only read', async () => {
    await restore(0, 's3://backups/main/base.db.age', s3.readOnlySpec);
    await assertServes(lab, saved);
  });

  it('restores an encrypted file while the store never answers', async () => {
    front.fault = () => 'hang';
    await restore(0, await fileOf(await s3.read('main/base.db.age'), 'base.db.age'), { endpoint: front.endpoint });
    await assertServes(lab, saved);
    assert.ok(front.seen.length > 0);
  });

  it('refuses a damaged object with the cluster untouched, and deletes it only when it is not in use', async () => {
    await s3.damage('main/base.db.age');
    assert.match(findingOf(await restore(2, 'latest'), 'SNAPSHOT_CORRUPT').message, /^s3:\/\/backups\/main\/base/);
    assert.deepEqual(await lab.dump(), { key: 'changed' });

    const store = openStore({ store: { s3: s3.spec } }, 'main');
    const remove = (code) => expectExit(lab, code, 'snapshot', 'delete', 'base', '--yes', ...inBucket());
    await store.lease('base', 'restore-1', Date.now() + 60_000);
    assert.equal((await remove(2)).code, 'SNAPSHOT_IN_USE');
    await store.release('restore-1');
    await remove(0);
    assert.deepEqual(await s3.list('main/base'), []);
  });
});
