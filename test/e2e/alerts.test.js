import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { startLoopbackLab, until } from '../lab/index.js';
import { run } from '../lab/run.js';
import { startS3 } from '../lab/s3.js';
import { checkout, ensurePackage, tools } from '../lab/tools.js';
import { makeWorkspace } from '../lab/workspace.js';
import { gaugeOf, scrape, startReceiver } from '../support/alerts.js';
import { assertExit, expectExit, saveBase } from '../support/cluster.js';
import { before as beforeStep, restoreUpTo } from '../support/faults.js';
import { makeOperator, whenUp } from '../support/operator.js';
import { BACKUP_SCHEDULE, holdTemporal, writeBackup } from '../support/schedules.js';
import { changeSpec } from '../support/watching.js';

const RULES = join(checkout, 'deploy/prometheus/rules.yaml');
const PATIENTLY = { timeout: 60_000, interval: 200 };

/** Scrapes one worker each second, with the rules as they are shipped. */
async function startPrometheus({ metrics }) {
  const { prometheus } = await ensurePackage('prometheus');
  const { dir, mark, remove } = makeWorkspace();
  const settings = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [RULES],
    scrape_configs: [{ job_name: 'refloat', static_configs: [{ targets: [new URL(metrics).host] }] }],
  };
  writeFileSync(join(dir, 'prometheus.yml'), stringify(settings));
  let log = '';
  const flags = ['--config.file=prometheus.yml', '--storage.tsdb.path=data', '--web.listen-address=127.0.0.1:0'];
  const child = spawn(prometheus, flags, { cwd: dir, env: mark });
  child.stderr.on('data', (text) => (log += text));
  const address = await until(() => /Listening on.*address=(\S+)/.exec(log)[1]);
  async function query(expression) {
    const answer = await fetch(`http://${address}/api/v1/query?query=${encodeURIComponent(expression)}`);
    return (await answer.json()).data.result.map(({ metric }) => metric);
  }
  const firing = async (name) => query(`ALERTS{alertname="${name}", alertstate="firing"}`);
  return { query, firing, down: remove };
}

describe('the sample Prometheus rules', function () {
  this.timeout(120_000);

  it('are valid, and fire when they should', async () => {
    const { promtool } = await ensurePackage('prometheus');
    assert.match(await run(promtool, ['check', 'rules', '--lint-fatal', RULES]), /SUCCESS/);
    assert.match(
      await run(promtool, ['test', 'rules', join(checkout, 'test/support/prometheus-rules.yaml')]),
      /SUCCESS/,
    );
  });
});

describe('backups to S3 that are watched', function () {
  this.timeout(120_000);
  let lab, s3, receiver, temporal, worker, prometheus, damaged;
  const startWorker = async (address) =>
    (worker = await whenUp(lab.spawnRefloat('worker', '--metrics', address, '--metrics-refresh', '1s', '-o', 'json')));
  before(async () => {
    [lab, s3, receiver] = await Promise.all([startLoopbackLab({ hosts: 1 }), startS3(), startReceiver()]);
    temporal = await holdTemporal(lab);
    await lab.put('precious', 'kept');
    const programs = dirname(tools.etcd['3.5'].etcd);
    writeBackup(lab, { store: { s3: s3.spec }, schedule: '@every 3s', drill: { schedule: '@yearly', programs } });
    changeSpec(lab, { alerts: receiver.spec });
    prometheus = await startPrometheus(await startWorker('0'));
    await expectExit(lab, 0, 'apply', '--yes');
  });
  after(async () => {
    receiver?.close();
    await temporal?.release();
    await Promise.all([lab?.down(), s3?.down(), prometheus?.down()]);
  });

  const pings = () => receiver.taken('ping').length;
  const webhookOf = (wanted) => until(() => receiver.taken('webhook').find(({ kind }) => kind === wanted), PATIENTLY);
  const drill = () => temporal.client.schedule.getHandle('refloat.drill.main').trigger('BUFFER_ONE');

  it('go on after etcd has crashed between two runs, and the webhook hears of the gap', async () => {
    await until(() => pings() > 0, PATIENTLY);
    await lab.hosts[0].killEtcd();

    assert.equal((await webhookOf('snapshotSave')).startedBy, 'a schedule');
    await until(async () => (await prometheus.firing('RefloatOperationFailed')).length > 0, PATIENTLY);

    const before = pings();
    await lab.hosts[0].startEtcd();
    await until(() => pings() > before, PATIENTLY);
    await until(async () => (await prometheus.firing('RefloatOperationFailed')).length === 0, PATIENTLY);
  });

  it('fail a drill once the newest object is damaged: the webhook arrives, and the alert fires', async () => {
    const schedule = temporal.client.schedule.getHandle(BACKUP_SCHEDULE);
    await schedule.pause();
    await until(async () => (await schedule.describe()).info.runningActions.length === 0);
    const [newest, older] = (await expectExit(lab, 0, 'snapshot', 'list')).snapshots;
    await until(
      async () => (await gaugeOf(worker, 'backup_timestamp_seconds')) === Date.parse(newest.createdAt) / 1000,
    );
    assert.deepEqual(await prometheus.firing('RefloatDrillFailed'), []);
    damaged = newest.name;
    await s3.damage((await s3.list()).find((key) => key.includes(`${damaged}.db`)));

    await drill();

    const { outcome, text } = await webhookOf('snapshotDrill');
    assert.deepEqual([outcome, text.includes(damaged), receiver.taken('drillPing')], ['failed', true, []]);
    const alert = await until(async () => (await prometheus.firing('RefloatDrillFailed'))[0], PATIENTLY);
    assert.equal(alert.cluster, 'main');
    const lastGood = await prometheus.query(
      `refloat_backup_timestamp_seconds == ${Date.parse(older.createdAt) / 1000}`,
    );
    assert.equal(lastGood.length, 1);
    assert.equal((await expectExit(lab, 0, 'status', '--max-snapshot-age', '1h')).backup.snapshot, older.name);
  });

  it('show the same to a worker that has just started', async () => {
    const before = await gaugeOf(worker, 'backup_timestamp_seconds');
    worker.child.kill('SIGKILL');
    await worker.done;

    await startWorker(new URL(worker.metrics).host);

    await until(async () => (await gaugeOf(worker, 'drill_failed')) === 1);
    assert.equal(await gaugeOf(worker, 'backup_timestamp_seconds'), before);
  });

  it("show to a worker with no schedule, from the cluster's file", async () => {
    const flags = ['--task-queue', 'other', '--metrics', '0', '-o', 'json'];
    const [blind, told] = await Promise.all(
      [[], ['-f', lab.file]].map((file) => whenUp(lab.spawnRefloat('worker', ...flags, ...file))),
    );

    await until(async () => (await gaugeOf(told, 'drill_failed')) === 1);
    await until(async () => (await scrape(blind))['refloat_source_readable{source="schedules"}'] === 1);
    assert.equal(await gaugeOf(blind, 'store_readable'), undefined);
    for (const { child } of [blind, told]) child.kill();
  });

  it('end the alert, and ping, when a new snapshot passes its drill', async () => {
    await expectExit(lab, 0, 'snapshot', 'save');
    await expectExit(lab, 0, 'snapshot', 'drill');

    assert.equal(receiver.taken('drillPing').length, 1);
    await until(async () => (await prometheus.query('refloat_drill_age_seconds < 60')).length === 1, PATIENTLY);
    await until(async () => (await prometheus.firing('RefloatDrillFailed')).length === 0, PATIENTLY);
  });
});

describe('a watched cluster with no backup', function () {
  this.timeout(120_000);
  let lab, receiver;
  before(async () => ([lab, receiver] = await Promise.all([startLoopbackLab(), startReceiver()])));
  after(async () => {
    receiver?.close();
    await lab?.down();
  });

  it('tells the webhook of each change of health once, and again if the webhook was down', async () => {
    const { webhook } = receiver.spec;
    changeSpec(lab, { backup: undefined, alerts: { webhook }, healthCheck: { interval: '1s' } });
    const worker = await whenUp(lab.spawnRefloat('worker', '--metrics', '0', '-o', 'json'));
    await expectExit(lab, 0, 'apply', '--yes');
    const member = lab.hosts[2];
    const heard = () => receiver.taken('webhook').map(({ event, health, code }) => [event, health, code]);
    receiver.answer = () => (receiver.requests.length < 2 ? 503 : 200);

    await member.killEtcd();
    await until(() => heard().length > 0, PATIENTLY);
    assert.equal((await scrape(worker))[`refloat_member_up{cluster="main",host="${member.name}"}`], 0);
    await member.startEtcd();
    await until(() => heard().at(-1)[1] === 'healthy', PATIENTLY);

    assert.deepEqual(heard(), [
      ['health', 'degraded', 'MEMBER_DOWN'],
      ['health', 'healthy', 'OK'],
    ]);
    assert.equal(receiver.requests.length, 4);
  });
});

describe('a restore that is cancelled halfway', function () {
  this.timeout(120_000);
  let lab, receiver;
  before(async () => ([lab, receiver] = await Promise.all([startLoopbackLab(), startReceiver()])));
  after(async () => {
    receiver?.close();
    await lab?.down();
  });

  it('tries a dead webhook three times, says so, and ends as it would have', async () => {
    await saveBase(lab);
    changeSpec(lab, { alerts: receiver.spec });
    receiver.answer = () => 503;
    const command = await restoreUpTo(lab, beforeStep('move the new data in'));

    await lab.refloat('ops', 'cancel', '--detach');

    const { code, next } = assertExit(await command.done, 1);
    assert.equal(code, 'CANCELLED');
    assert.match(next.at(-1), /ALERT_UNDELIVERED.*HTTP 503/);
    const sent = receiver.requests.map(({ body }) => [body.kind, body.outcome, body.code]);
    assert.deepEqual(sent, Array(3).fill(['restore', 'failed', 'CANCELLED']));
  });
});

describe("a worker's flags for metrics", function () {
  this.timeout(60_000);

  it('are refused with a cause', async () => {
    const [operator, receiver] = [makeOperator(), await startReceiver()];
    const codeOf = async (...flags) => (await expectExit(operator, 2, 'worker', ...flags)).code;
    try {
      assert.equal(await codeOf('--metrics', 'soon'), 'METRICS_ADDRESS_INVALID');
      assert.equal(await codeOf('--metrics', new URL(receiver.origin).host), 'METRICS_ADDRESS_UNAVAILABLE');
      assert.equal(await codeOf('--metrics', '0', '--metrics-refresh', '0s'), 'FIELD_INVALID');
      assert.match(await codeOf('--metrics', '0', '-f', 'absent.yaml'), /^FILE_/);
      assert.equal(await codeOf('--metrics-refresh', '1m'), 'USAGE');
    } finally {
      receiver.close();
      await operator.down();
    }
  });
});
