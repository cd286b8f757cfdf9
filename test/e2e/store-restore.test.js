import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { openStore } from '../../src/activities/store/open.js';
import { makeAgeKey } from '../lab/age.js';
import { startLoopbackLab, until } from '../lab/index.js';
import { startS3 } from '../lab/s3.js';
import { needsPackages } from '../lab/tools.js';
import { assertExit, assertServes, expectExit, fileWith } from '../support/cluster.js';
import { fileOf, QUICK_ETCD } from '../support/snapshots.js';
import { MARKER } from '../support/stores.js';

describe('an encrypted store in S3, from the command line', function () {
  this.timeout(120_000);
  let lab, s3, key, backup, saved;
  const withBackup = (changes) => [
    '-f',
    fileWith(lab, (_, cluster) => (cluster.spec.backup = { ...backup, ...changes })),
  ];
  const cli = (code, ...args) => expectExit(lab, code, ...args, ...withBackup());

  before(async function () {
    this.timeout(600_000);
    await needsPackages(this, 'age', 'seaweedfs');
    [s3, lab, key] = await Promise.all([startS3(), startLoopbackLab({ hosts: 1, etcdEnv: QUICK_ETCD }), makeAgeKey()]);
    backup = { store: { s3: s3.spec }, compression: 'gzip', encryption: { identity: key.identity } };
    await lab.put('marker', MARKER);
    saved = await lab.dump();
    await cli(0, 'snapshot', 'save', '--name', 'base');
    await lab.put('marker', 'changed');
  });
  after(() => Promise.all([lab?.down(), s3?.down()]));

  it('lists and verifies a snapshot, by its URL and as a downloaded file', async () => {
    const { stdout } = await lab.refloat('snapshot', 'list', ...withBackup());
    assert.match(stdout, /ENCRYPTED +PROVEN\nbase .* yes +never\n$/);
    const url = 's3://backups/main/base.db.gz.age';
    assert.equal((await cli(0, 'snapshot', 'verify', url)).path, url);
    const file = await fileOf(await s3.read('main/base.db.gz.age'), 'copy.age');
    assert.equal((await cli(0, 'snapshot', 'verify', file)).keyCount, 1);
  });

  it('refuses a wrong key with the cluster untouched, and restores with the right one (F30)', async () => {
    const restore = ['restore', '--snapshot', 'latest', '--yes'];
    const wrong = withBackup({ encryption: { identity: (await makeAgeKey()).identity } });
    assert.equal((await expectExit(lab, 2, ...restore, ...wrong)).code, 'BACKUP_KEY_WRONG');
    assert.deepEqual(await lab.dump(), { marker: 'changed' });

    const { done } = lab.spawnRefloat(...restore, ...withBackup(), '-o', 'json');
    const usedBy = async () => (await openStore(backup, 'main').entry('base')).usedBy;
    const user = await until(async () => (await usedBy())[0]);
    assert.equal(assertExit(await done, 0).operation, user);
    await assertServes(lab, saved);
    assert.deepEqual([await usedBy(), readdirSync(join(lab.env.REFLOAT_HOME, 'scratch'))], [[], []]);
  });

  it("leaves no key and no plain value in the worker's files", async () => {
    // The worker is winding up, so a file may go meanwhile.
    const read = ({ parentPath, name }) => readFile(join(parentPath, name)).catch(() => Buffer.alloc(0));
    const secrets = [
      s3.keys.secretAccessKey,
      /AGE-SECRET-KEY-\w+/.exec(readFileSync(key.identity.file, 'utf8'))[0],
      MARKER,
    ];
    const files = readdirSync(lab.env.REFLOAT_HOME, { recursive: true, withFileTypes: true }).filter((one) =>
      one.isFile(),
    );
    const contents = Buffer.concat(await Promise.all(files.map(read)));
    assert.ok(contents.includes(s3.endpoint), 'the history is among them');
    assert.deepEqual(
      secrets.filter((secret) => contents.includes(secret)),
      [],
    );
  });
});
