import assert from 'node:assert/strict';
import { startLoopbackLab, until } from '../lab/index.js';
import {
  asColleague,
  assertAsBefore,
  assertExit,
  assertServes,
  expectExit,
  findingOf,
  moveOn,
  saveBase,
} from '../support/cluster.js';
import { after as afterStep, RESTORE, restoreUpTo } from '../support/faults.js';
import { damagedBase, expectRefusal } from '../support/restore-refusals.js';
import { QUICK_ETCD } from '../support/snapshots.js';

describe('nothing is stopped before every check has passed', function () {
  this.timeout(180_000);
  let lab, earlier;
  before(async () => {
    lab = await startLoopbackLab({ etcd: '3.4', tls: true, etcdEnv: QUICK_ETCD });
    await saveBase(lab);
  });
  beforeEach(async () => (earlier = await moveOn(lab)));
  after(() => lab?.down());

  const refused = (codes, ...args) => expectRefusal(lab, earlier, codes, ...args);
  const from = (snapshot, ...more) => ['restore', '--snapshot', snapshot, '--yes', ...more];

  it('refuses an unreachable host, together with a truncated snapshot', async () => {
    await lab.hosts[2].stopSshd();
    const truncated = damagedBase(lab, (bytes) => bytes.subarray(0, 12_000));
    const report = await refused(['HOST_UNREACHABLE', 'SNAPSHOT_TRUNCATED'], ...from(truncated)).finally(() =>
      lab.hosts[2].startSshd(),
    );
    assert.match(findingOf(report, 'HOST_UNREACHABLE').remedy, /--without etcd-3/);
  });

  it('leaves out a possible quorum only when a person states that it is fenced', async () => {
    await refused('QUORUM_LEFT_OUT', ...RESTORE, '--without', 'etcd-2', '--without', 'etcd-3');
  });

  it('no member is stopped or removed unless those left keep quorum', async () => {
    await lab.hosts[2].killEtcd();
    const report = await expectExit(lab, 2, 'member', 'replace', 'etcd-1', '--yes').finally(() =>
      lab.hosts[2].startEtcd(),
    );
    assert.match(findingOf(report, 'QUORUM_AT_RISK').message, /etcd-3 is unknown.*1 of 3 voters/);
    await assertAsBefore(lab, earlier);
  });

  it('refuses a plan that has gone stale by the time it is approved', async () => {
    const { operation } = await expectExit(lab, 0, 'restore', '--snapshot', 'base', '--detach');
    const add = () => lab.etcdctl(['member', 'add', 'new', '--learner', '--peer-urls=https://127.0.0.1:1']);
    const [, id] = /Member +(\w+) added/.exec(await until(add));

    await expectExit(lab, 0, 'ops', 'approve');
    const report = await expectExit(lab, 2, 'ops', 'watch', operation).finally(() =>
      lab.etcdctl(['member', 'remove', id]),
    );

    assert.match(findingOf(report, 'PLAN_STALE').message, /members have changed/);
    await assertAsBefore(lab, earlier);
  });

  it('one operation changes a cluster at a time, whoever started it', async () => {
    const first = await restoreUpTo(lab, afterStep('build the new data beside the old'));
    const colleague = asColleague(lab, 'colleague');
    const rivals = [
      [lab, 'start', '--yes', '--take-over'],
      [colleague, ...RESTORE],
      [colleague, 'snapshot', 'save'],
    ];
    const refusals = [];
    for (const [who, ...args] of rivals) refusals.push(await expectExit(who, 2, ...args));
    await first.release();

    const { operation } = assertExit(await first.done, 0);
    for (const report of refusals) assert.ok(findingOf(report, 'OPERATION_IN_PROGRESS').message.includes(operation));
    await assertServes(lab, lab.saved);
  });
});
