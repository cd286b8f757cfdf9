import assert from 'node:assert/strict';
import {
  APPLY,
  applyUnderWriter,
  assertClean,
  assertWhole,
  create,
  movesOf,
  onBlankHosts,
  pidsOf,
} from '../support/built.js';
import { expectExit, findingOf, setAsideOn } from '../support/cluster.js';

onBlankHosts('a cluster that Refloat builds', { hosts: 4, bare: ['etcd-1', 'etcd-4'] }, (lab) => {
  it('is created with TLS, across the failure domains', async () => {
    const racks = { 'etcd-1': 'a', 'etcd-2': 'a', 'etcd-3': 'b', 'etcd-4': 'c' };
    const { result } = await create(lab(), { version: lab().older, replicas: 3 }, (hosts) => {
      for (const [name, rack] of Object.entries(racks)) hosts[name].spec.failureDomain = rack;
    });

    const members = await assertWhole(lab(), 3, lab().older);
    assert.deepEqual(
      members.map(({ name }) => racks[name]),
      ['a', 'b', 'c'],
    );
    assert.deepEqual(
      result.endpoints,
      members.map(({ clientUrl }) => clientUrl),
    );
    const [host] = members;
    await assert.rejects(
      host.runInNetwork(lab().etcdTools.etcdctl, ['--endpoints', host.clientUrl, '--command-timeout=1s', 'get', 'x'], {
        env: { ETCDCTL_CACERT: lab().tls.ca },
      }),
    );
    await assertClean(lab());
  });

  it('is not changed by a second apply', async () => {
    const before = await pidsOf(lab().hosts);
    assert.equal((await expectExit(lab(), 0, ...APPLY)).result.changed, false);
    assert.deepEqual(await pidsOf(lab().hosts), before);
  });

  it('is rolled from 3.4 to 3.5 through a spare, and loses no write', async () => {
    const report = await applyUnderWriter(lab(), { version: lab().newer }, (hosts) => {
      for (const host of Object.values(hosts)) delete host.spec.failureDomain;
    });

    const cycle = ['join', 'promote', 'remove', 'retire'];
    assert.deepEqual(
      movesOf(report).map((move) => move.split(' ')[0]),
      [...cycle, ...cycle, ...cycle],
    );
    assert.match(report.result.snapshot, /^before-apply-/);
    await assertWhole(lab(), 3, lab().newer);
    await assertClean(lab());
  });

  it('is deleted with a last snapshot, and never created again by accident', async () => {
    const members = await assertWhole(lab(), 3);
    const { result, operation } = await expectExit(lab(), 0, 'delete', '--yes');

    assert.equal((await expectExit(lab(), 0, 'snapshot', 'list')).snapshots[0].name, result.snapshot);
    for (const host of members) {
      assert.equal(await host.isEtcdRunning(), false);
      assert.ok((await setAsideOn(host)).some((path) => path.includes(operation)));
    }
    await assertClean(lab());
    findingOf(await expectExit(lab(), 2, ...APPLY), 'CLUSTER_EXISTED');
  });
});
