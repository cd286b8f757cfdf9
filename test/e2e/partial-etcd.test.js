import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startLoopbackLab, until } from '../lab/index.js';
import { assertExit, expectExit, findingOf } from '../support/cluster.js';
import { withBitFlipped } from '../support/drills.js';
import { killRunner } from '../support/faults.js';
import { assertNoCopies, factsOf, partOf } from '../support/inside.js';
import { runnerPid } from '../support/processes.js';
import { QUICK_ETCD, withClient } from '../support/snapshots.js';

const MANY = 30_000;
const ODD_KEY = Buffer.concat([Buffer.from('/odd/'), Buffer.of(0, 255, 10)]);
const LARGE = Buffer.alloc(1_200_000, 0xfe);

describe('looking inside, and restoring part of, a plain etcd', function () {
  this.timeout(120_000);
  let lab;
  const client = (use) => withClient(lab, use);
  const remove = (prefix) => lab.etcdctl(['del', prefix, '--prefix']);
  const under = (prefix) => client((etcd) => etcd.getAll().prefix(prefix).strings());
  const count = (prefix) => client((etcd) => etcd.getAll().prefix(prefix).count());
  const restore = (code, filter, ...flags) => expectExit(lab, code, ...partOf('base', filter), ...flags);

  before(async () => {
    lab = await startLoopbackLab({ hosts: 1, tls: true, auth: true, etcdEnv: QUICK_ETCD });
    await lab.put('/early/only', 'in the first');
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'first');
    await remove('/early/');
    for (const key of ['/t1/a', '/t1/b', '/t2/a', '/locks/plain']) await lab.put(key, '{"size":1}');
    await client(async (etcd) => {
      const { ID } = await etcd.leaseClient.leaseGrant({ TTL: 3600 });
      await etcd.put('/locks/held').value('me').lease(ID);
      await etcd.put(ODD_KEY).value(LARGE);
      for (let start = 0; start < MANY; start += 100) {
        const success = Array.from({ length: 100 }, (_, index) => ({
          request_put: { key: Buffer.from(`/many/${start + index}`), value: Buffer.from('saved') },
        }));
        await etcd.kv.txn({ success });
      }
    });
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'base');
  });
  after(() => lab?.down());
  afterEach(() => assertNoCopies(lab.env));

  it('takes only one tenant back, while the other keeps its keys and its watch', async () => {
    for (const key of ['/t1/a', '/t2/a']) await lab.put(key, '{"size":2}');
    const { fields } = await expectExit(
      lab,
      0,
      'snapshot',
      'diff',
      'main',
      'base',
      '--only',
      'prefix=/t1/',
      '--fields',
    );
    assert.deepEqual(fields, [{ name: '/t1/a', fields: [{ path: 'value.size', from: 2, to: 1 }] }]);

    await client(async (etcd) => {
      const seen = [];
      const watcher = await etcd.watch().prefix('/t2/').create();
      watcher.on('put', ({ value }) => seen.push(String(value))).on('disconnected', () => seen.push('disconnected'));
      const { result, plan } = await restore(0, 'prefix=/t1/', '--overwrite', '--yes');
      await lab.put('/t2/b', 'afterwards');
      await until(() => seen.length > 0);
      await watcher.cancel();
      assert.deepEqual(seen, ['afterwards']);
      assert.deepEqual([result.overwritten.names, result.kept.names], [['/t1/a'], ['/t1/b']]);
      assert.match(plan.warnings.join(), /cannot bring back what is overwritten.*\/t1\/a/);
    });
    assert.deepEqual(await under('/t'), {
      '/t1/a': '{"size":1}',
      '/t1/b': '{"size":1}',
      '/t2/a': '{"size":2}',
      '/t2/b': 'afterwards',
    });
  });

  it('brings back a binary key with a large value, and leaves out a key that a lease held', async () => {
    for (const prefix of ['/odd/', '/locks/']) await remove(prefix);
    const { result } = await restore(0, 'prefix=/odd/', '--only', 'prefix=/locks/', '--yes');

    assert.deepEqual(result.skipped.groups, { 'keys held by a lease': 1 });
    assert.deepEqual(Object.keys(await under('/locks/')), ['/locks/plain']);
    assert.ok(LARGE.equals(await client((etcd) => etcd.get(ODD_KEY).buffer())));
  });

  it('refuses bad input with its reason, and changes nothing', async () => {
    await remove('/t1/');
    const refusal = async (code, ...args) => findingOf(await expectExit(lab, 2, ...args, '--yes'), code);

    assert.match(
      (await refusal('NOTHING_MATCHES', ...partOf('base', 'prefix=/t1/', 'prefix=/lokcs/'))).remedy,
      /"\/locks\/"/,
    );
    await refusal('API_NEEDED', ...partOf('base', 'namespace=shop'));
    assert.match((await refusal('USAGE', ...partOf('base', 'prefx=/t1/'))).message, /Did you mean "prefix"/);
    assert.match((await refusal('USAGE', ...partOf('base', 'prefix='))).message, /needs a value/);
    assert.match((await refusal('USAGE', ...partOf('base'), '--overwrite')).message, /goes with --only/);
    assert.match(
      (await refusal('USAGE', 'restore', '--from-member', 'etcd-1', '--only', 'prefix=/t1/')).message,
      /whole cluster/,
    );
    assert.equal((await restore(2, 'prefix=/t1/')).code, 'CONFIRMATION_REQUIRED');
    assert.equal(await count('/t1/'), 0);
  });

  it('refuses a plan that has gone stale by the time it is approved', async () => {
    await remove('/t1/');
    const { operation } = await restore(0, 'prefix=/t1/', '--detach');
    await until(async () => /approval/.test((await lab.refloat('ops', 'show', operation)).stdout), { timeout: 30_000 });
    await lab.put('/t1/a', 'made by hand meanwhile');

    await expectExit(lab, 0, 'ops', 'approve', operation);

    assert.equal((await expectExit(lab, 2, 'ops', 'watch', operation)).code, 'PLAN_STALE');
    assert.deepEqual(await under('/t1/'), { '/t1/a': 'made by hand meanwhile' });
  });

  it('never runs twice for one request', async () => {
    await restore(0, 'prefix=/t1/', '--yes', '--request-id', 'once');
    await remove('/t1/');
    assert.equal((await restore(0, 'prefix=/t1/', '--yes', '--request-id', 'once')).code, 'ALREADY_DONE');
    assert.equal(await count('/t1/'), 0);
  });

  it('ends in the same result, and the same report, when its runner is killed halfway', async () => {
    await remove('/many/');
    const args = [...partOf('base', 'prefix=/many/'), '--yes', '--timeout', 'heartbeat=2s', '-o', 'json'];
    const first = lab.spawnRefloat(...args);
    await client(async (etcd) => {
      while ((await etcd.getAll().prefix('/many/').count()) === 0) await sleep(20);
    });
    await killRunner(lab, first);
    assert.ok((await count('/many/')) < MANY, 'it was cut short');

    const { result } = assertExit(await lab.refloat(...args), 0);

    assert.deepEqual([result.created.count, result.kept.count, await count('/many/')], [MANY, 0, MANY]);
  });

  it("shows the differences in a whole restore's plan, and goes on without them when they take too long", async () => {
    const plan = async (...flags) =>
      factsOf((await expectExit(lab, 0, 'restore', '--snapshot', 'base', '--dry-run', ...flags)).plan);
    const facts = await plan();
    assert.deepEqual([facts.Vanish, facts['Come back']], ['keys under /t2/ (1)', 'keys under /t1/ (2)']);
    assert.match((await plan('--timeout', 'preview=1ms')).Differences, /^not known, since comparing takes over/);
    // The small snapshot is begun, and the cluster's many keys use up its time.
    const { plan: cut } = await expectExit(lab, 0, ...partOf('first'), '--dry-run', '--timeout', 'preview=20ms');
    assert.match(factsOf(cut).Differences, /^not known, since comparing takes over 0.02 s/);
  });

  it('keeps what it has written when it is cancelled, and says so', async () => {
    await remove('/many/');
    const command = lab.spawnRefloat(...partOf('base', 'prefix=/many/'), '--yes', '-o', 'json');
    await until(async () => (await count('/many/')) > 0, { timeout: 60_000 });
    await expectExit(lab, 1, 'ops', 'cancel');

    const { code, summary } = assertExit(await command.done, 1);
    assert.deepEqual([code, /what it had written stays/.test(summary)], ['CANCELLED', true]);
    await until(() => !runnerPid(lab), { timeout: 60_000, what: 'the runner to end' });
    const written = await count('/many/');
    assert.equal((await restore(0, 'prefix=/many/', '--yes')).result.created.count, MANY - written);
  });

  it('finds the newest snapshot that still has a key, past a damaged one', async () => {
    const containing = (code, wanted) => expectExit(lab, code, 'snapshot', 'list', '--containing', wanted);
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'last');
    assert.equal((await containing(0, '/t2/a')).snapshots[0].name, 'last');
    assert.equal((await containing(0, 'prefix=/t1/')).snapshots[0].name, 'base');
    assert.match(
      findingOf(await containing(2, '/early/onyl'), 'NOTHING_MATCHES').remedy,
      /^The nearest: "\/early\/only"/,
    );

    const path = join(lab.store, 'main/last.db');
    writeFileSync(path, withBitFlipped(readFileSync(path)));
    const { snapshots, matches, unread } = await containing(0, '/early/only');
    assert.deepEqual([snapshots[0].name, matches, unread], ['first', ['/early/only'], ['last']]);
    for (const command of ['export', 'diff'])
      assert.equal((await expectExit(lab, 2, 'snapshot', command, 'last')).code, 'SNAPSHOT_CORRUPT');
  });
});
