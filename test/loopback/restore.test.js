import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../lab/etcd-data.js';
import { startLoopbackLab } from '../lab/index.js';
import {
  assertRestored,
  assertServes,
  assertTidy,
  expectExit,
  factOf,
  headerOf,
  moveOn,
  saveBase,
} from '../support/cluster.js';
import { RESTORE } from '../support/faults.js';
import { QUICK_ETCD } from '../support/snapshots.js';

describe('restore', function () {
  this.timeout(180_000);
  let lab;
  before(async () => {
    lab = await startLoopbackLab({ etcdEnv: QUICK_ETCD });
    await saveBase(lab);
  });
  after(() => lab?.down());

  it('plans without changing anything, and says what would be lost', async () => {
    const earlier = await moveOn(lab);
    writeFileSync(join(lab.dir, 'latest'), 'a file of that name does not hide the store');
    const report = await expectExit(lab, 0, 'restore', '--snapshot', 'latest', '--dry-run');

    assert.equal(report.outcome, 'planned');
    assert.match(factOf(report, 'Taken'), /seconds? ago/);
    assert.match(factOf(report, 'Origin'), /^this cluster/);
    assert.match(factOf(report, 'Lost'), /^revision 5, /);
    assert.match(factOf(report, 'Afterwards'), /3 members .* tolerating 1 failure/);
    assert.ok(report.plan.hosts.every(({ steps }) => steps.includes('kill etcd')));
    for (const host of lab.hosts) assert.equal(await host.sh(`ls '${host.stateDir}'`), 'lock\nrecord.json\n');
    await assertServes(lab, earlier.data);
  });

  it('restores a serving cluster, and a watch from before it ends as compacted', async () => {
    const earlier = await moveOn(lab);
    const report = await expectExit(lab, 0, ...RESTORE);

    assert.deepEqual([report.outcome, report.code, report.result.keyCount], ['done', 'OK', 3]);
    await assertRestored(lab, earlier);
    await assert.rejects(lab.etcdctl(['watch', 'later', `--rev=${earlier.revision + 1n}`]), /compacted/);
  });

  it('undo brings back every acknowledged write, at a revision above the restored one', async () => {
    const client = await connect(lab, lab.hosts[0], { timeout: 2000 });
    const acknowledged = [];
    const writing = (async () => {
      for (;;) {
        const key = `load/${acknowledged.length}`;
        await client.put(key).value('x');
        acknowledged.push(key);
      }
    })().catch(() => client.close());
    await expectExit(lab, 0, ...RESTORE);
    await writing;
    const restored = await headerOf(lab);

    await expectExit(lab, 0, 'undo', '--yes');

    const data = await lab.dump();
    assert.ok(acknowledged.length > 10);
    assert.deepEqual(
      acknowledged.filter((key) => !(key in data)),
      [],
    );
    await assertServes(lab, data);
    await assertTidy(lab);
    assert.ok((await headerOf(lab)).revision > restored.revision);
  });
});
