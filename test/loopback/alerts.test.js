import assert from 'node:assert/strict';
import { renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startLoopbackLab, until } from '../lab/index.js';
import { gaugeOf, scrape, startReceiver, URL_SECRET } from '../support/alerts.js';
import { expectExit, findingOf } from '../support/cluster.js';
import { whenUp } from '../support/operator.js';
import { fire, holdTemporal, writeBackup } from '../support/schedules.js';
import { changeSpec } from '../support/watching.js';

describe('alerts', function () {
  this.timeout(120_000);
  let lab, temporal, receiver, worker, saved;
  before(async () => {
    [lab, receiver] = await Promise.all([startLoopbackLab({ hosts: 1 }), startReceiver()]);
    temporal = await holdTemporal(lab);
    writeBackup(lab, { schedule: '@yearly' });
    changeSpec(lab, { alerts: receiver.spec });
    worker = await whenUp(lab.spawnRefloat('worker', '--metrics', '0', '--metrics-refresh', '1s', '-o', 'json'));
    await expectExit(lab, 0, 'apply', '--yes', '--task-queue', 'refloat');
  });
  after(async () => {
    receiver?.close();
    await temporal?.release();
    await lab?.down();
  });

  const status = (code, age) => expectExit(lab, code, 'status', '--max-snapshot-age', age);
  const untilGauge = (name, value) => until(async () => (await gaugeOf(worker, name)) === value);

  it('begin with a scheduled cluster that has no backup, and end with a ping', async () => {
    await untilGauge('backup_age_seconds', Infinity);

    saved = (await fire(temporal.client)).result;

    assert.deepEqual(
      receiver.requests.map(({ method, field }) => [method, field]),
      [['GET', 'ping']],
    );
    await untilGauge('backup_timestamp_seconds', Date.parse(saved.createdAt) / 1000);
    assert.equal(
      (await scrape(worker))['refloat_operations_total{cluster="main",kind="snapshotSave",outcome="done"}'],
      1,
    );
    assert.equal((await status(0, '1h')).backup.snapshot, saved.name);
    const stale = await lab.refloat('status', '--max-snapshot-age', '1ms');
    assert.equal(stale.code, 4);
    assert.match(stale.stdout, /NOT fresh[^]*BACKUP_STALE/);
  });

  it('leave a backup done when its ping is dead, and keep the URL out of history and logs', async () => {
    receiver.answer = () => 404;
    const { outcome, next, result } = await fire(temporal.client).finally(() => (receiver.answer = () => 200));

    assert.equal(outcome, 'done');
    assert.match(next.join(), /ALERT_UNDELIVERED.*alerts\.ping.*HTTP 404/);
    await until(() => worker.output.stderr.includes('ALERT_UNDELIVERED'));
    const inputs = [];
    for await (const { history } of temporal.client.workflow.list().intoHistories()) {
      const events = history.events.flatMap((event) => Object.values(event));
      inputs.push(
        ...events.flatMap((one) => (one?.input ?? one?.result)?.payloads ?? []).map(({ data }) => Buffer.from(data)),
      );
    }
    const written = [...inputs, worker.output.stderr].join();
    assert.deepEqual([written.includes(receiver.spec.ping.file), written.includes(URL_SECRET)], [true, false]);
    truncateSync(join(lab.store, 'main', `${result.name}.db`), 100);
  });

  it('count no damaged snapshot, and keep the last age while the store cannot be read @e2e', async () => {
    await untilGauge('backups_good', 1);
    renameSync(lab.store, `${lab.store}.away`);
    writeFileSync(lab.store, 'not a folder');
    try {
      await untilGauge('store_readable', 0);
      assert.equal(await gaugeOf(worker, 'backup_timestamp_seconds'), Date.parse(saved.createdAt) / 1000);
      findingOf(await status(4, '1h'), 'BACKUP_UNKNOWN');
    } finally {
      rmSync(lab.store);
      renameSync(`${lab.store}.away`, lab.store);
    }
    await untilGauge('store_readable', 1);
  });

  it('tell the webhook of a scheduled backup that is refused', async () => {
    await lab.hosts[0].killEtcd();

    const { operation } = await fire(temporal.client);

    const [body, ...others] = receiver.taken('webhook');
    assert.deepEqual([body.operation, body.outcome, body.code, others], [operation, 'refused', 'NO_QUORUM', []]);
    assert.match(body.text, /^main: snapshot-\S+ was refused\./);
  });
});
