import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { deliver } from '../../src/activities/alerts/deliver.js';
import { alertAfter } from '../../src/model/alerts.js';
import { assess, judgeFreshness } from '../../src/model/backups/freshness.js';
import { readListenAddress } from '../../src/starter/metrics/address.js';
import { StoreWatch } from '../../src/starter/metrics/store-watch.js';
import { until } from '../lab/until.js';
import { scratchDir } from '../lab/workspace.js';
import { startReceiver, URL_SECRET } from '../support/alerts.js';

const HOUR = 3_600_000;
const NOW = 1000 * HOUR;

describe('the freshness of backups', () => {
  const drill = fc.record({ passed: fc.boolean(), at: fc.nat(NOW).map((time) => new Date(time).toISOString()) });
  const backup = fc.record(
    { name: fc.uuid(), time: fc.integer({ min: NOW - 48 * HOUR, max: NOW }), problem: fc.constant({}), drill },
    { requiredKeys: ['name', 'time'] },
  );

  it('is that of the newest snapshot with no problem and no failed drill', () => {
    const holds = (backups, hours) => {
      const isFresh = ({ time, problem, drill }) => !problem && (!drill || drill.passed) && NOW - time <= hours * HOUR;
      const { fresh, problem } = judgeFreshness(backups, `${hours}h`, NOW);
      assert.deepEqual([fresh, problem === undefined], Array(2).fill(backups.some(isFresh)));
    };
    fc.assert(fc.property(fc.array(backup, { maxLength: 5 }), fc.nat(48), holds), { seed: 4, numRuns: 500 });
  });

  it('tells a stale store from an empty and an unreadable one, and believes no date in the future', () => {
    const stores = [[{ name: 'old', time: 0 }], [], undefined, [{ name: 'ahead', time: NOW + 2 * HOUR }]];
    assert.deepEqual(
      stores.map((backups) => judgeFreshness(backups, '1h', NOW).problem.code),
      ['BACKUP_STALE', 'BACKUP_ABSENT', 'BACKUP_UNKNOWN', 'BACKUP_ABSENT'],
    );
  });

  it('takes the last drill by when it ran, whichever snapshot it tried', () => {
    const passed = { passed: true, at: '2026-01-01T00:00:00Z' };
    const failed = { passed: false, at: '2026-01-02T00:00:00Z' };
    const found = assess(
      [
        { time: 2, drill: passed },
        { time: 1, drill: failed },
      ],
      NOW,
    );
    assert.deepEqual([found.lastDrill, found.lastPassedDrill], [failed, passed]);
  });
});

describe('the alert after an operation', () => {
  const spec = { webhook: { env: 'W' }, ping: { env: 'P' }, drillPing: { env: 'D' } };
  const findings = [{ code: 'X', message: 'Cause.', remedy: 'Remedy.', log: ['a line of a log'] }];
  const reportOf = (kind, outcome, code = 'X') => ({ cluster: 'main', kind, outcome, code, findings });
  const scheduled = { startedBy: 'a schedule' };

  for (const [title, report, circumstances, field] of [
    ['a backup', reportOf('snapshotSave', 'done'), {}, 'ping'],
    ['a drill', reportOf('snapshotDrill', 'done'), {}, 'drillPing'],
    ['a skipped backup', reportOf('snapshotSave', 'done', 'SKIPPED'), scheduled],
    ['a restore', reportOf('restore', 'done'), {}],
    ['a failure', reportOf('restore', 'failed'), {}, 'webhook'],
    ['a stop', reportOf('restore', 'stopped'), {}, 'webhook'],
    ["a person's refusal", reportOf('restore', 'refused'), { startedBy: 'me@here' }],
    ["a schedule's refusal", reportOf('snapshotSave', 'refused'), scheduled, 'webhook'],
    ["cron's refused backup", reportOf('snapshotSave', 'refused'), { startedBy: 'root@here' }, 'webhook'],
    ["cron's refused drill", reportOf('snapshotDrill', 'refused'), { startedBy: 'root@here' }, 'webhook'],
    ['a dry run that fails', reportOf('restore', 'failed'), { dryRun: true }],
  ]) {
    it(`is ${field ?? 'none'} for ${title}`, () => {
      const alert = alertAfter(report, spec, circumstances);
      assert.deepEqual([alert?.field, alert?.url], [field, spec[field]]);
      assert.doesNotMatch(JSON.stringify(alert ?? {}), /a line of a log/);
      assert.equal(alertAfter(report, {}, circumstances), undefined);
    });
  }
});

describe('delivering an alert', function () {
  this.timeout(15_000);
  let receiver;
  beforeEach(async () => (receiver = await startReceiver()));
  afterEach(() => receiver.close());

  const send = (retries, url = receiver.spec.webhook) => deliver({ field: 'webhook', url, body: { é: 1 }, retries });
  function holding(text) {
    const file = join(scratchDir(), 'url');
    writeFileSync(file, text);
    return { file };
  }
  const failsWith = (sending, cause) =>
    assert.rejects(sending, ({ message }) => cause.test(message) && !message.includes(URL_SECRET));

  it('tries again after a server error, and logs in as the URL says', async () => {
    receiver.answer = () => (receiver.requests.length === 0 ? 503 : 200);
    await send(2, holding(`${receiver.origin.replace('//', '//me:word@')}/webhook`));
    assert.deepEqual([receiver.requests.length, receiver.taken('webhook')], [2, [{ é: 1 }]]);
    assert.equal(receiver.requests[1].headers.authorization, `Basic ${btoa('me:word')}`);
  });

  it('does not repeat what was turned down or redirected', async () => {
    for (const status of [404, 302]) {
      receiver.answer = () => status;
      await failsWith(send(2), new RegExp(`ALERT_UNDELIVERED.*HTTP ${status}`));
    }
    assert.equal(receiver.requests.length, 2);
  });

  it('gives up on a receiver that is silent or gone', async () => {
    receiver.answer = () => undefined;
    await failsWith(send(0), /did not answer in 5 s/);
    receiver.close();
    await failsWith(send(0), /ECONNREFUSED/);
  });

  it('never repeats a value that is no URL', async () => {
    const url = `${receiver.origin}/${URL_SECRET}`;
    for (const text of ['', URL_SECRET, `${url}\n${url}`, `http://[${URL_SECRET}`]) {
      await failsWith(send(2, holding(text)), /does not hold one http/);
    }
    assert.deepEqual(receiver.requests, []);
  });

  it('shows a store that hangs as unreadable, and asks it only once', async () => {
    receiver.answer = () => undefined;
    const keys = { accessKeyId: holding('id'), secretAccessKey: holding('key') };
    const s3 = { bucket: 'backups', endpoint: receiver.origin, region: 'us-east-1', ...keys };
    const warnings = [];
    const cluster = { metadata: { name: 'main' }, spec: { backup: { store: { s3 } } } };
    const watch = new StoreWatch(cluster, (message) => warnings.push(message), 100);

    const reading = watch.refresh();
    await until(() => watch.isReadable === false && receiver.requests.length > 0);
    await watch.refresh();

    assert.deepEqual([receiver.requests.length, warnings.length], [1, 1]);
    assert.match(warnings[0], /has not answered/);
    receiver.answer = () => 403;
    receiver.hangUp();
    await reading;
    await until(() => receiver.requests.length === 3);
  });
});

describe('the address of the metrics', () => {
  it('is on loopback unless it names a host', () => {
    const hosts = ['9464', ':9464', '0.0.0.0:9464', '[::1]:9464'].map((text) => readListenAddress(text).host);
    assert.deepEqual(hosts, ['127.0.0.1', '127.0.0.1', '0.0.0.0', '::1']);
    for (const text of ['', 'localhost', '65536', '::1:9464', 'http://localhost:9464', '-1']) {
      assert.throws(() => readListenAddress(text), /METRICS_ADDRESS_INVALID/);
    }
  });
});
