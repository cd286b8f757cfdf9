import assert from 'node:assert/strict';
import { startLoopbackLab } from '../lab/index.js';
import { assertExit, assertTidy, expectExit } from '../support/cluster.js';
import { churn, defragSteps, leaderOf, MIB, statusesOf } from '../support/space.js';
import { startWatching } from '../support/watching.js';

describe('looking after an adopted cluster', function () {
  this.timeout(120_000);
  let lab;
  before(async () => (lab = await startLoopbackLab({ tls: true, etcdEnv: { ETCD_QUOTA_BACKEND_BYTES: 8 * MIB } })));
  after(() => lab?.down());

  it('recovers from NOSPACE as status advises, with the leader last and every key kept', async () => {
    await lab.put('precious', 'kept');
    await churn(lab);
    const [data, leader] = [await lab.digest(), await leaderOf(lab)];
    assert.match((await expectExit(lab, 1, 'status')).advice[0], /NOSPACE.*`refloat defrag`/);

    const result = await lab.refloat('defrag', '--yes', '-o', 'json');

    const { plan } = assertExit(result, 0);
    assert.match(plan.facts.find(({ label }) => label === 'Lost').value, /earlier version of every key/);
    const followers = lab.hosts.map(({ name }) => name).filter((name) => name !== leader);
    assert.deepEqual(defragSteps(result.stderr), [
      ...followers.map((name) => `${name}: defragment`),
      `${leader}: hand leadership`,
      `${leader}: defragment`,
    ]);
    assert.notEqual(await leaderOf(lab), leader);
    for (const { bytes, alarms } of await statusesOf(lab)) assert.deepEqual([bytes < MIB, alarms], [true, []]);
    assert.deepEqual(await lab.digest(), data);
    await lab.put('after', 'the alarm');
    await assertTidy(lab);
  });

  it('starts a member that stays stopped, once it is applied with autoHeal', async () => {
    const watcher = await startWatching(lab);
    const stopped = lab.hosts[2];
    await stopped.killEtcd();

    const [heal] = await watcher.healsEnded(1);

    assert.deepEqual([heal.kind, heal.outcome], ['start', 'done']);
    await lab.awaitHealthy();
    await watcher.stop();
  });
});
