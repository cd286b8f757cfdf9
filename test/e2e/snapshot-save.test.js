import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { raiseAlarm } from '../lab/etcd-data.js';
import { startLoopbackLab, until } from '../lab/index.js';
import { assertExit, expectExit } from '../support/cluster.js';

describe('snapshot save, with members down', function () {
  this.timeout(180_000);
  let lab;
  before(async () => (lab = await startLoopbackLab()));
  after(() => lab?.down());

  const stored = () => readdirSync(join(lab.store, 'main'));

  it('tries another member when its source dies part-way, and publishes nothing partial', async () => {
    await lab.fill(100 * 1024 ** 2);
    const { keys } = await lab.digest();
    const command = lab.spawnRefloat('snapshot', 'save', '--name', 'second', '-o', 'json');
    const [, source] = await until(() => /(etcd-\d): stream a snapshot/.exec(command.output.stderr), { interval: 5 });
    await lab.hosts.find(({ name }) => name === source).killEtcd();

    const { result } = assertExit(await command.done, 0);

    assert.notEqual(result.sourceHost, source);
    assert.equal(result.keyCount, keys);
    assert.ok(!stored().some((name) => name.endsWith('.part')));
    await expectExit(lab, 0, 'snapshot', 'verify', 'second');
  });

  it('refuses a cluster with no quorum, whose data may be stale', async () => {
    const before = stored();
    await Promise.all(lab.hosts.slice(0, 2).map((host) => host.killEtcd()));

    assert.equal((await expectExit(lab, 2, 'snapshot', 'save')).code, 'NO_QUORUM');

    assert.deepEqual(stored(), before);
  });
});

describe('snapshot save, under a CORRUPT alarm', function () {
  this.timeout(60_000);
  let lab;
  before(async () => (lab = await startLoopbackLab({ hosts: 1 })));
  after(() => lab?.down());

  it('stores nothing that could push a sound snapshot out', async () => {
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'sound');
    await raiseAlarm(lab, 'Corrupt');

    assert.equal((await expectExit(lab, 1, 'snapshot', 'save', '--name', 'damaged')).code, 'ALARM_CORRUPT');

    assert.ok(!readdirSync(join(lab.store, 'main')).some((name) => name.startsWith('damaged')));
  });
});
