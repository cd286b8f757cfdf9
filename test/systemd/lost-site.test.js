import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { needsSystemdLab, startSystemdLab } from '../lab/index.js';
import { startS3 } from '../lab/s3.js';
import { expectExit } from '../support/cluster.js';
import { awaitScheduledBackup, backUpTo, destroy, makeBlank, newLaptop, rebuilding } from '../support/lost-site.js';

describe('a lost site of etcd with TLS', function () {
  this.timeout(240_000);
  let lab, s3, ageKey, backup;
  before(async function () {
    needsSystemdLab(this);
    [lab, s3] = await Promise.all([startSystemdLab({ tls: true, spareHosts: 3 }), startS3()]);
    await makeBlank(lab.spareHosts);
    await lab.put('treasure', 'marker-in-the-data');
    const authorityKeys = [{ file: lab.tls.authority.key }];
    ageKey = await backUpTo(lab, { store: { s3: s3.spec }, compression: 'gzip', schedule: '@every 3s', authorityKeys });
    backup = await awaitScheduledBackup(lab);
    await destroy(lab.hosts);
    await rm(lab.tls.authority.key);
  });
  after(() => Promise.all([lab?.down(), s3?.down()]));

  it('keeps its keys in the store, and only encrypted', async () => {
    assert.deepEqual(backup.kept.missing, []);
    const keys = await s3.list();
    assert.ok(keys.includes(`main/${backup.name}.secrets.tar.age`));
    for (const key of keys)
      assert.doesNotMatch(String(await s3.read(key)), /PRIVATE KEY|marker-in-the-data|AGE-SECRET/, key);
  });

  it('returns on new hosts at new addresses, from the store, its key and SSH access alone', async () => {
    const laptop = await newLaptop(lab, { s3, ageKey });
    assert.match(laptop.said, /refloat restore --snapshot \S+ --map etcd-1=ADDRESS/);
    const { result } = await expectExit(laptop, 0, ...rebuilding(lab.hosts, lab.spareHosts), '--yes');
    assert.deepEqual([result.clusterId, result.authority], [backup.cluster.id, 'saved']);
    assert.ok(BigInt(result.revision) > BigInt(backup.revision));

    // These use the old CA and the old client certificate.
    for (const host of lab.spareHosts) assert.equal((await lab.dump(host)).treasure, 'marker-in-the-data');
    const { members } = JSON.parse(await lab.etcdctl(['member', 'list', '-w', 'json'], { host: lab.spareHosts[0] }));
    assert.deepEqual(
      members.map(({ name, peerURLs }) => `${name} ${peerURLs}`).sort(),
      lab.hosts.map(({ name }, index) => `${name} ${lab.spareHosts[index].peerUrl}`),
    );
    assert.ok(!readFileSync(laptop.file, 'utf8').includes(lab.hosts[0].address));

    await lab.spareHosts[0].reboot();
    await lab.awaitHealthy(lab.spareHosts);
    assert.equal((await expectExit(laptop, 0, 'status')).clusterId, backup.cluster.id);
  });
});
