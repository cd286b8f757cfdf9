import assert from 'node:assert/strict';
import { startLoopbackLab } from '../lab/index.js';
import { findingOf, moveOn, saveBase } from '../support/cluster.js';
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
});
