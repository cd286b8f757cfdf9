import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startLoopbackLab, until } from '../lab/index.js';
import { asColleague, assertExit, expectExit, fileWith } from '../support/cluster.js';
import { before as beforeStep, restoreUpTo } from '../support/faults.js';
import { whenUp } from '../support/operator.js';
import { temporalPid } from '../support/processes.js';
import { BACKUP_SCHEDULE, fire, holdTemporal, recordOn, storedNames, writeBackup } from '../support/schedules.js';
import { resetTraps } from '../support/step-traps.js';

const YEARLY = { schedule: '@yearly', keep: { last: 1 } };

describe('a backup schedule', function () {
  this.timeout(120_000);
  let lab, temporal, worker;
  before(async () => {
    lab = await startLoopbackLab();
    temporal = await holdTemporal(lab);
    writeBackup(lab, YEARLY);
  });
  after(async () => {
    await temporal?.release();
    await lab?.down();
  });

  const schedule = () => temporal.client.schedule.getHandle(BACKUP_SCHEDULE);
  const apply = (...args) => expectExit(lab, 0, 'apply', ...args);
  const startWorker = async () => (worker = await whenUp(lab.spawnRefloat('worker', '-o', 'json')));
  const killEtcd = () => Promise.all(lab.hosts.map((host) => host.killEtcd()));
  const startEtcd = () => Promise.all(lab.hosts.map((host) => host.startEtcd())).then(() => lab.awaitHealthy());

  it('is set while the cluster is down and a host is away, and only once', async () => {
    const [first, , away] = lab.hosts;
    await killEtcd();
    await away.stopSshd();
    try {
      assert.equal((await expectExit(lab, 2, 'apply')).code, 'CONFIRMATION_REQUIRED');
      await assert.rejects(schedule().describe(), /not found/);

      const { operation } = await apply('--yes');

      assert.equal(recordOn(first).applied.EtcdCluster.operation, operation);
      assert.ok(!existsSync(join(first.stateDir, 'permit')));
      assert.equal((await schedule().describe()).action.taskQueue, 'refloat');
    } finally {
      await away.startSshd();
      await startEtcd();
    }
    assert.equal((await apply()).result.changed, false);
  });

  it('goes on after a backup has failed, which prunes nothing', async () => {
    await startWorker();
    await expectExit(lab, 0, 'snapshot', 'save');
    await expectExit(lab, 0, 'snapshot', 'save');
    await killEtcd();
    const failed = await fire(temporal.client).finally(startEtcd);
    assert.deepEqual([failed.code, storedNames(lab).length], ['NO_QUORUM', 2]);

    const { result } = await fire(temporal.client);

    assert.deepEqual(storedNames(lab), [result.name]);
  });

  it('stands back for a restore, even one that begins while its snapshot streams', async () => {
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'base');
    await lab.fill(40 * 1024 ** 2);
    await resetTraps(lab);
    const names = storedNames(lab);
    const overtaken = fire(temporal.client);
    await until(() => readdirSync(join(lab.store, 'main')).some((file) => file.endsWith('.part')), { interval: 2 });
    worker.child.kill('SIGSTOP');
    const restore = await restoreUpTo(lab, beforeStep('set data aside')).finally(() => worker.child.kill('SIGCONT'));

    const reports = [await overtaken, await fire(temporal.client)];
    await restore.release();

    assertExit(await restore.done, 0);
    for (const report of reports) assert.deepEqual([report.outcome, report.code], ['done', 'SKIPPED'], report.summary);
    assert.deepEqual(storedNames(lab), names);
    const { result } = await fire(temporal.client);
    assert.deepEqual(storedNames(lab), ['base', result.name]);
  });

  it('fails, and is no longer skipped, once an operation has held the cluster for hours', async () => {
    const file = join(lab.hosts[0].stateDir, 'permit');
    const startedAt = new Date(Date.now() - 3 * 3_600_000).toISOString();
    const permit = {
      version: 1,
      operation: 'restore-1',
      startedBy: 'bob',
      startedAt,
      workflowId: 'w',
      runId: randomUUID(),
    };
    writeFileSync(file, `restore-1\n${JSON.stringify(permit)}\n`);

    const { outcome, code } = await fire(temporal.client).finally(() => rmSync(file));

    assert.deepEqual([outcome, code], ['refused', 'BACKUPS_BLOCKED']);
  });

  it('saves but does not prune once a colleague has applied a longer retention through another Temporal', async () => {
    const names = storedNames(lab);
    const file = writeBackup(lab, { keep: { last: 9 } }, 'theirs.yaml');
    await expectExit(asColleague(lab, 'colleague'), 0, 'apply', '--yes', '-f', file);

    const { code, result } = await fire(temporal.client);

    assert.deepEqual([code, storedNames(lab)], ['SPEC_NOT_APPLIED', [...names, result.name]]);
    await apply('--yes');
    assert.equal((await fire(temporal.client)).result.pruned.count, 2);
  });

  it('is neither taken nor deleted by another cluster of the same name', async () => {
    const otherWith = (backup) =>
      fileWith(lab, (hosts, { spec }) => {
        for (const host of hosts) host.spec.stateDir += '-other';
        spec.backup = { store: { path: join(lab.dir, 'other-store') }, ...backup };
      });
    const { action } = await schedule().describe();

    assert.equal((await expectExit(lab, 2, 'apply', '--yes', '-f', otherWith(YEARLY))).code, 'SCHEDULE_TAKEN');
    await apply('--yes', '-f', otherWith({}));

    assert.deepEqual((await schedule().describe()).action.args, action.args);
  });

  it('takes one snapshot for all the times at which no worker or no Temporal ran', async () => {
    writeBackup(lab, { schedule: '@every 1s' });
    await apply('--yes');
    worker.child.kill();
    await worker.done;
    await until(async () => (await schedule().describe()).info.runningActions.length === 1);
    await temporal.release();
    await until(() => temporalPid(lab) === undefined);
    await sleep(3000);
    temporal = await holdTemporal(lab);
    await until(async () => (await schedule().describe()).info.nextActionTimes[0] > Date.now());
    await schedule().pause();
    const names = storedNames(lab);

    await startWorker();

    await until(async () => (await temporal.client.workflow.count('ExecutionStatus = "Running"')).count === 0);
    assert.equal(storedNames(lab).length, names.length + 1);
  });

  it('keeps its queue and its pause through later applies, and goes when the file has none', async () => {
    await apply('--yes', '--schedule-queue', 'site-a');
    writeBackup(lab, YEARLY);

    const { next } = await apply('--yes');

    const { action, state } = await schedule().describe();
    assert.deepEqual([action.taskQueue, state.paused], ['site-a', true]);
    assert.match(next.join('\n'), /is paused[^]*refloat worker --task-queue site-a/);
    writeBackup(lab, {});
    await apply('--yes');
    await assert.rejects(schedule().describe(), /not found/);
  });
});
