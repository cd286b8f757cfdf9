import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startLoopbackLab, tools } from '../lab/index.js';
import { startReceiver } from '../support/alerts.js';
import { expectExit, saveBase } from '../support/cluster.js';
import { drill } from '../support/drills.js';
import { recordOn, storedNames, writeBackup } from '../support/schedules.js';
import { QUICK_ETCD } from '../support/snapshots.js';
import { changeSpec } from '../support/watching.js';

describe('another etcd cluster with the same name, store and peer URL', function () {
  this.timeout(90_000);
  const RESTORE = ['restore', '--snapshot', 'base', '--yes'];
  let lab, host, first;
  before(async () => {
    lab = await startLoopbackLab({ hosts: 1, etcdEnv: QUICK_ETCD });
    [host] = lab.hosts;
    writeBackup(lab, { keep: { last: 1 }, drill: { programs: tools.etcd['3.5'].dir } });
    await saveBase(lab);
    // This gives it an etcd id that a new cluster on the host does not get.
    await expectExit(lab, 0, ...RESTORE);
    first = recordOn(host);
  });
  after(() => lab?.down());

  async function foundAnother() {
    await host.wipe();
    await host.sh(`rm -rf '${host.stateDir}' '${host.dataDir}.refloat'`);
    await host.startEtcd();
    await lab.awaitHealthy();
  }

  it('becomes the first again, with its past, when a snapshot of that is restored', async () => {
    await foundAnother();
    await expectExit(lab, 0, ...RESTORE);
    const { clusterId, entries } = recordOn(host);
    assert.deepEqual([clusterId, entries.length], [first.clusterId, first.entries.length + 1]);
  });

  it("otherwise gets an id of its own, and neither prunes, counts nor drills the first one's snapshots", async () => {
    const { result: theirs } = await expectExit(lab, 0, 'snapshot', 'save');
    await foundAnother();
    const { result: own } = await expectExit(lab, 0, 'snapshot', 'save', '--prune');
    assert.notEqual(own.cluster.id, first.clusterId);
    assert.ok(storedNames(lab).includes(theirs.name));

    const manifest = join(lab.store, `main/${theirs.name}.json`);
    writeFileSync(manifest, JSON.stringify({ ...theirs, createdAt: new Date().toISOString() }));
    assert.equal((await expectExit(lab, 0, 'status', '--max-snapshot-age', '1h')).backup.snapshot, own.name);
    assert.equal((await drill(lab, 0)).result.name, own.name);
  });

  it('sends the webhook when a save from cron is refused', async () => {
    const receiver = await startReceiver();
    try {
      changeSpec(lab, { alerts: receiver.spec });
      await host.killEtcd();
      await expectExit(lab, 2, 'snapshot', 'save', '--all');
      assert.deepEqual(
        receiver.taken('webhook').map(({ outcome }) => outcome),
        ['refused'],
      );
    } finally {
      receiver.close();
    }
  });
});
