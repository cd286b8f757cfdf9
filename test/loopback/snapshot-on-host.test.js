import assert from 'node:assert/strict';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { filesOn } from '../../src/activities/backups/sync/files.js';
import { SshPool } from '../../src/activities/ssh/pool.js';
import { scratchDir, startLoopbackLab } from '../lab/index.js';
import { expectExit, findingOf } from '../support/cluster.js';
import { sampleSnapshots, sha256 } from '../support/snapshots.js';
import { zipOf } from '../support/zip.js';

describe('a snapshot file on a host', () => {
  let lab, folder, snapshot;
  const verify = (code, wanted) => expectExit(lab, code, 'snapshot', 'verify', wanted);

  before(async () => {
    [lab, { snapshot }] = await Promise.all([startLoopbackLab({ hosts: 1, etcd: false }), sampleSnapshots()]);
    folder = join(scratchDir(), `it's $(a) [folder] $&`);
    await mkdir(join(folder, 'inner'), { recursive: true });
    await writeFile(join(folder, 'a b-1700000000.zip'), zipOf([{ name: 'a', data: snapshot }]));
    await writeFile(join(folder, 'half'), snapshot.subarray(0, 50_000));
  });
  after(() => lab?.down());

  it('is listed with its size and the time in its name, and a missing folder holds none', async () => {
    const pool = new SshPool();
    const shell = pool.shell(lab.documents()[0]);
    try {
      const [zipped, half, ...others] = await filesOn(shell, folder, [`${folder}/gone`]);
      assert.deepEqual(
        [zipped.location, zipped.createdAt],
        [`etcd-1:${folder}/a b-1700000000.zip`, '2023-11-14T22:13:20.000Z'],
      );
      assert.deepEqual([half.name, half.size, others], ['half', 50_000, []]);
      assert.deepEqual(await filesOn(shell, `${folder}/gone`, []), []);
    } finally {
      await pool.close();
    }
  });

  it('is verified as HOST:/PATH, and no copy is left', async () => {
    const path = `${folder}/a b-1700000000.zip`;
    const report = await verify(0, `etcd-1:${path}`);
    assert.deepEqual(
      [report.sha256, report.path, report.holder.host],
      [sha256(snapshot).toString('hex'), path, 'etcd-1'],
    );
    assert.deepEqual(await readdir(join(lab.env.REFLOAT_HOME, 'scratch')), []);
  });

  it('is refused by its own path when it is half written, no file, or on no such host', async () => {
    const [half, inner, stray] = await Promise.all(
      [`etcd-1:${folder}/half`, `etcd-1:${folder}/inner`, 'etcd-2:/a'].map((one) => verify(2, one)),
    );
    assert.ok(findingOf(half, 'SNAPSHOT_TRUNCATED').message.startsWith(`${folder}/half on etcd-1 is truncated`));
    assert.equal(findingOf(inner, 'SNAPSHOT_MISSING').host, 'etcd-1');
    assert.match(findingOf(stray, 'SNAPSHOT_NOT_FOUND').remedy, /etcd-1/);
  });
});
