import assert from 'node:assert/strict';
import { linkSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '../../src/activities/store/open.js';
import { startLoopbackLab } from '../lab/index.js';
import { startS3 } from '../lab/s3.js';
import { expectExit } from '../support/cluster.js';
import { storedNames, writeBackup } from '../support/schedules.js';
import { publishBytes } from '../support/snapshots.js';

const HOUR = 3_600_000;

describe('pruning', function () {
  this.timeout(120_000);
  let lab, s3, sample, bytes;
  before(async () => {
    [lab, s3] = await Promise.all([startLoopbackLab({ hosts: 1 }), startS3()]);
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'by hand');
    sample = JSON.parse(readFileSync(join(lab.store, 'main/by hand.json'), 'utf8'));
    bytes = readFileSync(join(lab.store, 'main/by hand.db'));
  });
  after(() => Promise.all([lab?.down(), s3?.down()]));

  const agoBy = (hours) => new Date(Date.now() - hours * HOUR).toISOString();
  const publish = (store, name, hours, changes) =>
    publishBytes(store, name, bytes, {
      name,
      operation: name,
      createdAt: agoBy(hours),
      cluster: sample.cluster,
      ...changes,
    });
  const prune = (code, ...args) => expectExit(lab, code, 'snapshot', 'prune', ...args);

  it('is refused for a file that has no keep', async () => {
    assert.equal((await prune(2, '--yes')).code, 'RETENTION_NOT_SET');
  });

  it('keeps the newest three good ones in a shared bucket, by time, and deletes nothing else', async () => {
    const store = { s3: { ...s3.spec, prefix: 'site' } };
    const [own, neighbour] = ['main', 'main-2'].map((name) => openStore({ store }, name));
    for (const [hours, name] of ['e', 'a', 'd', 'b', 'c', 'used'].entries()) {
      await publish(own, `snapshot-${name}`, hours + 1, { sourceHost: `renamed-${name}` });
    }
    await publish(own, 'snapshot-theirs', 99, { cluster: { ...sample.cluster, id: 'an earlier main' } });
    await publish(neighbour, 'snapshot-old', 99);
    await s3.put('site/main/notes.txt', 'not a snapshot');
    await s3.put('site/main/snapshot-a.db', 'cut short');
    await own.lease('snapshot-used', 'restore-1', Date.now() + HOUR);
    writeBackup(lab, { store, keep: { last: 3 } });
    const keys = await s3.list();

    const { code, plan } = await prune(2);
    assert.deepEqual([code, await s3.list()], ['CONFIRMATION_REQUIRED', keys]);
    assert.deepEqual(
      plan.facts.map(({ label, value }) => `${label} ${value}`),
      [
        'Rules last 3 (UTC)',
        'Keep snapshot-e: last 1',
        'Keep snapshot-a: it is damaged, and is not counted',
        'Keep snapshot-d: last 2',
        'Keep snapshot-b: last 3',
        'Keep snapshot-used: restore-1 is using it',
        'Keep snapshot-theirs: it is of another cluster',
        'Delete snapshot-c: no rule keeps it',
      ],
    );
    await prune(0, '--yes');

    assert.deepEqual(
      await s3.list(),
      keys.filter((key) => !key.includes('snapshot-c.')),
    );
  });

  it('fails with its cause where the store refuses to delete', async () => {
    writeBackup(lab, { store: { s3: { ...s3.readOnlySpec, prefix: 'site' } }, keep: { last: 1 } });
    assert.match((await prune(1, '--yes')).code, /^STORE_/);
  });

  it('refuses a plan by which more would go when it is approved', async () => {
    const store = openStore({ store: { path: lab.store } }, 'main');
    for (const hours of [1, 2, 3]) await publish(store, `snapshot-${hours}`, hours);
    await store.lease('snapshot-3', 'drill-1', Date.now() + HOUR);
    writeBackup(lab, { keep: { last: 1 } });
    const names = storedNames(lab);
    const { operation } = await prune(0, '--detach');
    await store.release('drill-1');

    assert.equal((await expectExit(lab, 2, 'ops', 'resume', operation, '--yes')).code, 'PLAN_STALE');

    assert.deepEqual(storedNames(lab), names);
  });

  it('does not delete the snapshot of a restore that waits for approval', async () => {
    await expectExit(lab, 0, 'restore', '--snapshot', 'snapshot-3', '--detach');
    await prune(0, '--yes').finally(() => lab.refloat('ops', 'cancel'));
    assert.deepEqual(storedNames(lab), ['by hand', 'snapshot-1', 'snapshot-3']);
  });

  it('is refused while no host can say which retention holds', async () => {
    await lab.hosts[0].stopSshd();
    const { findings } = await prune(2, '--yes').finally(() => lab.hosts[0].startSshd());
    assert.equal(findings.at(-1).code, 'PRUNE_UNSAFE');
  });

  it('saves and prunes each cluster of a file that was never applied, though one fails', async () => {
    const [host, main] = lab.documents();
    main.spec.backup.keep = { last: 1 };
    const labels = { role: 'gone' };
    const spec = {
      ...host.spec,
      stateDir: `${host.spec.stateDir}-gone`,
      ssh: { ...host.spec.ssh, user: 'nobody-here' },
    };
    const gone = [
      { ...host, metadata: { name: 'gone-1', labels }, spec },
      { ...main, metadata: { name: 'gone' }, spec: { ...main.spec, hostSelector: { matchLabels: labels } } },
    ];
    const file = lab.writeFile('two.yaml', [...gone, host, main]);

    const { outcome, clusters } = await expectExit(lab, 1, 'snapshot', 'save', '--all', '--prune', '-f', file);

    assert.deepEqual(
      [outcome, ...clusters.map((report) => `${report.cluster} ${report.outcome}`)],
      ['failed', 'gone refused', 'main done'],
    );
    assert.deepEqual(storedNames(lab), ['by hand', clusters[1].result.name]);
  });

  it('takes 10,000 snapshots in one run, with a report of a few kilobytes', async () => {
    const inStore = (file) => join(lab.store, 'main', file);
    const names = storedNames(lab);
    for (let hours = 1; hours <= 10_000; hours++) {
      const name = `snapshot-old-${hours}`;
      const manifest = { ...sample, name, operation: name, createdAt: agoBy(hours), site: undefined };
      linkSync(inStore('by hand.db'), inStore(`${name}.db`));
      writeFileSync(inStore(`${name}.json`), JSON.stringify(manifest));
    }

    const report = await prune(0, '--yes');

    assert.deepEqual([report.result.deleted.count, storedNames(lab)], [10_000, names]);
    assert.ok(JSON.stringify(report).length < 32_000);
  });
});
