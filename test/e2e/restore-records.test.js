import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startLoopbackLab, until } from '../lab/index.js';
import {
  asColleague,
  assertRestored,
  assertServes,
  assertTidy,
  expectExit,
  factOf,
  fileWith,
  headerOf,
  moveOn,
  saveBase,
  setAsideOn,
} from '../support/cluster.js';
import { RESTORE } from '../support/faults.js';
import { QUICK_ETCD } from '../support/snapshots.js';
import { stepsRun } from '../support/step-traps.js';

describe('restore, and what the hosts remember of it', function () {
  this.timeout(180_000);
  let lab;
  before(async () => {
    lab = await startLoopbackLab({ etcdEnv: QUICK_ETCD });
    await saveBase(lab);
  });
  after(() => lab?.down());

  it('data is set aside, never deleted, until retention or a person says so', async () => {
    const [host] = lab.hosts;
    for (let round = 0; round < 3; round++) await expectExit(lab, 0, ...RESTORE);
    const kept = await setAsideOn(host);
    await expectExit(lab, 0, ...RESTORE);
    assert.ok(kept.length >= 3);
    assert.equal((await setAsideOn(host)).length, kept.length + 1, 'young data outlives the count');

    const file = fileWith(lab, (_, cluster) => (cluster.spec.setAside = { keep: 1, minAge: '0s' }));
    const { operation } = await expectExit(lab, 0, ...RESTORE, '-f', file);
    assert.deepEqual(await setAsideOn(host), [`${host.dataDir}.refloat/${operation}/old/member/snap/db`]);
  });

  it('a restore never runs twice for one request, even from another machine', async () => {
    await expectExit(lab, 0, ...RESTORE, '--request-id', 'ticket 7');
    const earlier = await moveOn(lab);

    const again = await expectExit(asColleague(lab, 'colleague'), 0, ...RESTORE, '--request-id', 'ticket 7');

    assert.equal(again.code, 'ALREADY_DONE');
    await assertServes(lab, earlier.data);
  });

  it('starts a stopped cluster as it is, with no restore and no write lost', async () => {
    const earlier = await moveOn(lab);
    for (const host of lab.hosts) await host.killEtcd();
    assert.match((await expectExit(lab, 3, 'status')).advice[0], /refloat start/);

    await expectExit(lab, 0, 'start', '--yes');

    await assertServes(lab, earlier.data);
    assert.equal((await headerOf(lab)).clusterId, earlier.clusterId);
    assert.equal((await expectExit(lab, 0, 'status')).health, 'healthy');
  });

  it("after quorum is lost, offers the survivor's newer data and restores from it", async () => {
    await expectExit(lab, 0, 'snapshot', 'save');
    const earlier = await moveOn(lab);
    // One more write carries the last one's commit to the survivor's disk.
    await lab.etcdctl(['lease', 'grant', '600']);
    await lab.etcdctl(['snapshot', 'save', join(lab.dir, 'flush.db')], { host: 0 });
    for (const host of lab.hosts.slice(1)) await host.wipe();
    await until(async () => (await lab.refloat('status')).code === 3);

    const { plan } = await expectExit(lab, 0, 'restore', '--snapshot', 'latest', '--dry-run');
    assert.match(plan.warnings.join(), /etcd-1 holds newer data.*--from-member etcd-1/);
    const report = await expectExit(lab, 0, 'restore', '--from-member', 'etcd-1', '--yes');

    assert.match(report.plan.warnings.join(), /can lose the last writes/);
    await assertServes(lab, earlier.data);
    await assertTidy(lab);
  });

  it('a cluster that has existed is never started again empty', async () => {
    const earlier = await moveOn(lab);
    for (const host of lab.hosts) await host.wipe();

    assert.equal((await expectExit(lab, 2, 'start', '--yes')).code, 'TOO_FEW_MEMBERS');

    for (const host of lab.hosts) assert.equal(await host.isEtcdRunning(), false);
    lab.lastSeen = earlier;
  });

  it('restores hosts that lost their data and their record, keeping the id and never repeating a revision', async () => {
    for (const host of lab.hosts) await host.sh(`rm -rf '${host.stateDir}' '${host.dataDir}.refloat'`);
    const manifest = JSON.parse(readFileSync(join(lab.store, 'main/base.json'), 'utf8'));

    const { result } = await expectExit(asColleague(lab, 'laptop'), 0, ...RESTORE);

    await assertRestored(lab, lab.lastSeen);
    assert.equal(result.clusterId, manifest.cluster.id);
    assert.equal((await expectExit(lab, 2, 'undo', '--yes')).code, 'NOTHING_TO_UNDO');
  });

  it('leaves out a member only when --without names it, and member replace brings it back', async () => {
    const [first, second, third] = lab.hosts;
    const earlier = await moveOn(lab);
    await third.stopSshd();

    const report = await expectExit(lab, 0, ...RESTORE, '--without', 'etcd-3');
    assert.match(factOf(report, 'Afterwards'), /2 members .* no failure/);
    await assertRestored(lab, earlier, [first, second]);
    assert.deepEqual(await stepsRun(third), []);

    await third.startSshd();
    assert.match((await expectExit(lab, 1, 'status')).advice[0], /refloat member replace etcd-3/);
    await expectExit(lab, 0, 'member', 'replace', 'etcd-3', '--yes');
    await assertServes(lab, lab.saved);
    await assertTidy(lab);
    await expectExit(lab, 0, 'status');
  });
});
