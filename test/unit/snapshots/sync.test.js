import assert from 'node:assert/strict';
import fc from 'fast-check';
import { chooseLatest } from '../../../src/activities/backups/sync/choose.js';
import { snapshotsInObjects } from '../../../src/activities/backups/sync/objects.js';
import {
  chooseNamed,
  hostPathIn,
  newestFirst,
  snapshotInBucket,
  snapshotOnHost,
} from '../../../src/model/host-snapshot.js';
import { snapshotArgument } from '../../../src/starter/cli/flags/snapshot.js';
import { refusal } from '../../support/refusal.js';

const on = (host, path, where = 'host', time = 0) => ({ ...snapshotOnHost(host, path, 1, time), where });

describe("naming a server's snapshot", () => {
  it('takes HOST:/PATH as it is, and no URL or path of this machine for one', () => {
    assert.deepEqual(hostPathIn(snapshotArgument('server-1:/my dir/a:/b')), { host: 'server-1', path: '/my dir/a:/b' });
    for (const other of ['s3://bucket/a', './a:/b', '/a:/b', 'a:b', 'latest']) {
      assert.equal(hostPathIn(snapshotArgument(other)), undefined);
    }
  });

  it('prefers the copy that can be fetched, and finds a zip without its ending', () => {
    const copies = [on('a', '/x/s.zip', 's3'), on('b', '/x/s.zip', 'unreachable'), on('c', '/x/s.zip')];
    assert.equal(chooseNamed(copies, 's').host, 'c');
    assert.equal(chooseNamed([...copies, on('d', '/x/s')], 's').host, 'd');
    assert.equal(chooseNamed(copies, 'other'), undefined);
    assert.equal(chooseNamed(copies.slice(0, 2), 's').where, 's3');
    assert.throws(() => chooseNamed(copies.slice(1, 2), 's'), /SNAPSHOT_OUT_OF_REACH/);
  });

  it('refuses a name that two files have, and gives both paths in full', () => {
    const path = `/${'long/'.repeat(30)}s`;
    assert.throws(() => chooseNamed([on('a', path), on('b', path)], 's'), new RegExp(`"a:${path}" or "b:${path}"`));
  });
});

describe('ETCDSnapshotFile objects', () => {
  const status = { readyToUse: true, creationTime: '2026-01-02T03:04:05Z', size: '5243k' };
  const object = (location, changes) => ({ spec: { nodeName: 'node', location }, status: { ...status, ...changes } });

  it('count only when they are ready, and name a file or S3', () => {
    const objects = [
      object('file:///my dir/a'),
      object('s3://bucket/b'),
      object('file:///c', { readyToUse: false }),
      object(''),
      {},
      null,
    ];
    assert.deepEqual(
      snapshotsInObjects(objects, (node) => `host of ${node}`).map(({ name, location, size }) => [
        name,
        location,
        size,
      ]),
      [
        ['a', 'host of node:/my dir/a', 5_243_000],
        ['b', 's3://bucket/b', 5_243_000],
      ],
    );
  });
});

describe('`latest` among the store and the servers', () => {
  const storeAt = (time) => ({ entries: async () => [{ name: 'stored', time }] });

  it('is the newest that can be fetched, with a warning exactly when another is newer', async () => {
    const files = fc.array(fc.tuple(fc.constantFrom('host', 'unreachable', 's3'), fc.nat(20)), { maxLength: 6 });
    const property = fc.asyncProperty(files, fc.nat(20), async (all, storedAt) => {
      const snapshots = newestFirst(all.map(([where, time], index) => on('a', `/${index}`, where, time)));
      const found = { snapshots, problems: [], apiAnswered: true };
      const { snapshot, warnings } = await chooseLatest(storeAt(storedAt), found, []);
      const best = Math.max(storedAt, ...all.flatMap(([where, time]) => (where === 'unreachable' ? [] : time)));
      assert.equal(snapshot.name === 'stored' ? storedAt : Date.parse(snapshot.createdAt), best);
      assert.notEqual(snapshot.where, 'unreachable');
      assert.equal(
        warnings.length > 0,
        all.some(([, time]) => time > best),
      );
    });
    await fc.assert(property, { seed: 1 });
  });

  it("passes over, with a warning, another cluster's object and a bucket that cannot be listed", async () => {
    const nodes = new Map([['node-1', 'a']]);
    const snapshots = ['x-other-1800000002', 'x-node-1-1800000001.zip', 'notes.txt'].flatMap(
      (name) => snapshotInBucket(`s3://bucket/${name}`, 1, nodes) ?? [],
    );
    const problems = [{ code: 'STORE_REFUSED', message: 'Access was denied.' }];
    const { snapshot, warnings } = await chooseLatest(
      undefined,
      { snapshots, problems, apiAnswered: true },
      [],
      1.9e12,
    );
    assert.deepEqual([snapshots.length, snapshot.name, snapshot.host], [2, 'x-node-1-1800000001.zip', 'a']);
    assert.match(warnings.join('\n'), /x-other-1800000002 is newer.*not known to be this cluster's.\n.*was denied/);
  });

  it("is refused when a server's newest is dated in the future", async () => {
    const found = { snapshots: [on('a', '/ahead', 'host', Date.now() + 864e5)], problems: [], apiAnswered: true };
    await refusal(chooseLatest(storeAt(1), found, []), 'LATEST_UNCERTAIN', /ahead is dated .* in the future/);
  });

  it('is refused while a server that takes part cannot be asked, and when there is none', async () => {
    const found = { snapshots: [], problems: [], apiAnswered: false };
    const problems = [{ code: 'HOST_UNREACHABLE', host: 'b', message: 'No answer.' }];
    await refusal(chooseLatest(storeAt(1), { ...found, problems }, []), 'LATEST_UNCERTAIN', /--without b/);
    await refusal(chooseLatest(undefined, found, ['b']), 'STORE_EMPTY', /b is left out.*No API server answered/);
  });
});
