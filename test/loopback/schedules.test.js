import assert from 'node:assert/strict';
import { startLoopbackLab, until } from '../lab/index.js';
import { expectExit } from '../support/cluster.js';
import { whenUp } from '../support/operator.js';
import { BACKUP_SCHEDULE, holdTemporal, storedNames, writeBackup } from '../support/schedules.js';

describe('scheduled backups', function () {
  this.timeout(120_000);
  let lab, temporal;
  before(async () => {
    lab = await startLoopbackLab({ hosts: 1 });
    temporal = await holdTemporal(lab);
  });
  after(async () => {
    await temporal?.release();
    await lab?.down();
  });

  it('are set by apply, which says that they need a worker, and changes nothing the second time', async () => {
    writeBackup(lab, { schedule: '@every 2s', keep: { last: 2 } });

    const first = await expectExit(lab, 0, 'apply', '--yes');
    const second = await expectExit(lab, 0, 'apply');

    assert.match(first.next.join(), /No worker serves the queue refloat/);
    assert.deepEqual([first.result.changed, second.result.changed], [true, false]);
  });

  it('run while a worker does, and keep the newest', async () => {
    const worker = await whenUp(lab.spawnRefloat('worker', '-o', 'json'));
    const everSeen = new Set();
    await until(() => storedNames(lab).reduce((seen, name) => seen.add(name), everSeen).size >= 3, { timeout: 60_000 });
    await temporal.client.schedule.getHandle(BACKUP_SCHEDULE).pause();
    await until(() => storedNames(lab).length === 2 && !storedNames(lab).includes([...everSeen][0]));
    worker.child.kill();
    await worker.done;
  });

  it('show as their latest run in `ops list`, and are never what an `ops` command with no id means', async () => {
    const { operations } = await expectExit(lab, 0, 'ops', 'list');
    const ended = operations.filter(({ scheduled, outcome }) => scheduled && outcome !== 'open');
    assert.deepEqual(
      ended.map(({ kind, startedBy, outcome }) => [kind, startedBy, outcome]),
      [['snapshotSave', 'a schedule', 'done']],
    );
    assert.equal((await expectExit(lab, 0, 'ops', 'show')).kind, 'apply');
  });

  it('are not pruned from cron by a file that was edited and never applied, and the snapshot is reported @e2e', async () => {
    const before = storedNames(lab);
    writeBackup(lab, { keep: { last: 1 } });

    const { code, clusters } = await expectExit(lab, 1, 'snapshot', 'save', '--all', '--prune');

    assert.equal(code, 'SPEC_NOT_APPLIED');
    assert.deepEqual(storedNames(lab), [...before, clusters[0].result.name]);
  });
});
