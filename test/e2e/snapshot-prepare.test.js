import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile, rm, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { restoredClusterId } from '../../src/activities/etcd/ids.js';
import { inspectSnapshot } from '../../src/activities/snapshots/inspect.js';
import { prepareSnapshot } from '../../src/activities/snapshots/prepare.js';
import { environmentFile } from '../lab/etcd-settings.js';
import { run, scratchDir, startLoopbackLab, tools, until } from '../lab/index.js';
import { ETCD_SERIES } from '../lab/tools.js';
import { refusal } from '../support/refusal.js';
import {
  copyDbFile,
  everything,
  fileOf,
  QUICK_ETCD,
  sampleSnapshots,
  saveSnapshot,
  sha256,
  withClient,
  writeHistory,
} from '../support/snapshots.js';

const TARGET = 200_000_000_000_000n;
const { etcdutl } = tools.etcd['3.5'];
const RESTORE_TOOLS = { 3.4: tools.etcd['3.4'].etcdctl, 3.5: etcdutl };

/** Restores `path` on every host of a lab with a real tool, and starts them. */
async function restore(lab, tool, path, { hosts = lab.hosts, token = 'restored', flags = [] } = {}) {
  await Promise.all(lab.hosts.map((host) => host.wipe()));
  const cluster = hosts.map(({ name, peerUrl }) => `${name}=${peerUrl}`).join(',');
  const shared = [`--initial-cluster=${cluster}`, `--initial-cluster-token=${token}`, ...flags];
  for (const { name, peerUrl, dataDir } of hosts) {
    const own = [`--name=${name}`, `--initial-advertise-peer-urls=${peerUrl}`, `--data-dir=${dataDir}`];
    await run(tool, ['snapshot', 'restore', path, ...own, ...shared]);
  }
  await Promise.all(hosts.map((host) => host.startEtcd()));
  await lab.awaitHealthy(hosts);
}

/** Writes out the prepared form of a file, which must pass bbolt's own check of every page. */
async function prepared(path, revision) {
  const facts = await inspectSnapshot(path, { allowDbFile: true });
  const upload = await prepareSnapshot(path, { revision: String(revision), sha256: facts.sha256 }, {});
  const bytes = await buffer(upload.open());
  assert.equal(bytes.length, upload.bytes);
  assert.equal(sha256(await readFile(path)).toString('hex'), facts.sha256);

  const copy = await fileOf(bytes);
  await run(etcdutl, ['snapshot', 'status', copy]);
  const { keyCount, members, alarms, revision: stated } = await inspectSnapshot(copy);
  assert.deepEqual([keyCount, members, alarms, stated], [facts.keyCount, [], [], String(revision)]);
  return copy;
}

async function hashesAfterProbe(lab) {
  const { header } = await withClient(lab, (client) => client.put('probe').value(''));
  const hashOf = async (host) => {
    const answer = await until(() => lab.etcdctl(['endpoint', 'hashkv', `--rev=${header.revision}`], { host }));
    return answer.trim().split(', ')[1];
  };
  return new Set(await Promise.all(lab.hosts.map(hashOf)));
}

for (const etcd of ETCD_SERIES) {
  describe(`a prepared snapshot on etcd ${etcd}`, function () {
    this.timeout(90_000);
    const tool = RESTORE_TOOLS[etcd];
    let lab;
    const start = async (options) =>
      (lab = await startLoopbackLab({ etcd, hosts: 1, etcdEnv: QUICK_ETCD, ...options }));
    const seen = (host) => withClient(lab, everything, host);
    afterEach(() => lab?.down());

    async function assertRoundTrip(path, { kvs }, revision, options) {
      await restore(lab, tool, await prepared(path, revision), options);
      assert.deepEqual(await seen(), { kvs, revision: String(revision) });
    }

    it('starts a cluster at the target revision, where old watches end as compacted, and which lives on', async () => {
      await start({ hosts: 3 });
      await withClient(lab, (client) => writeHistory(client, 4000));
      const before = await seen();
      const path = await saveSnapshot(lab);
      const facts = await inspectSnapshot(path);
      assert.deepEqual([facts.keyCount, facts.revision], [before.kvs.length, before.revision]);
      assert.equal(facts.clusterVersion, etcd);
      assert.deepEqual(facts.members.map(({ name }) => name).sort(), ['etcd-1', 'etcd-2', 'etcd-3']);

      const [first, second, late] = lab.hosts;
      await assertRoundTrip(path, before, TARGET, { hosts: [first, second] });
      await withClient(lab, async (client) => {
        const { header, members } = await client.cluster.memberList({});
        const peers = [second, first].map(({ peerUrl }) => ({ peerUrls: [peerUrl] }));
        assert.equal(header.cluster_id, restoredClusterId(peers, 'restored'));
        assert.equal(members.length, 2);

        const watches = await client.watchClient.watch();
        watches.on('error', () => undefined);
        watches.write({ create_request: { key: Buffer.from('large'), start_revision: before.revision } });
        let answer;
        do [answer] = await once(watches, 'data');
        while (!answer.canceled);
        assert.equal(answer.compact_revision, String(TARGET));
        watches.cancel();
      });

      await until(() => lab.etcdctl(['member', 'add', late.name, '--learner', `--peer-urls=${late.peerUrl}`]));
      await late.writeEnvFile(
        environmentFile(late, lab.hosts, { ...QUICK_ETCD, ETCD_INITIAL_CLUSTER_STATE: 'existing' }),
      );
      await late.startEtcd();
      const [learner] = /^\w+(?=,.*true$)/m.exec(await lab.etcdctl(['member', 'list']));
      await until(() => lab.etcdctl(['member', 'promote', learner]));
      await lab.awaitHealthy();
      assert.deepEqual((await seen(late)).kvs, before.kvs);
      assert.equal((await hashesAfterProbe(lab)).size, 1);

      const probed = await seen();
      await lab.etcdctl(['compact', '--physical', probed.revision]);
      for (const host of lab.hosts) await lab.etcdctl(['defrag'], { host });
      await Promise.all(lab.hosts.map((host) => host.killEtcd()));
      await Promise.all(lab.hosts.map((host) => host.startEtcd()));
      await lab.awaitHealthy();
      for (const host of lab.hosts) assert.deepEqual(await seen(host), probed);
      assert.equal((await hashesAfterProbe(lab)).size, 1);

      const later = await inspectSnapshot(await saveSnapshot(lab));
      assert.equal(later.members.length, 3, 'no member of the old cluster is left in the file');
      assert.ok(later.bytes < facts.bytes, 'the compaction freed the history from before the restore');
    });

    it('restores an empty cluster, and then snapshots of the restored one, never repeating a revision', async () => {
      await start();
      const empty = await saveSnapshot(lab);
      assert.equal((await inspectSnapshot(empty)).revision, '1');
      await assertRoundTrip(empty, { kvs: [] }, TARGET);
      await lab.hosts[0].killEtcd();
      await lab.hosts[0].startEtcd();
      await lab.awaitHealthy();
      assert.equal((await seen()).revision, String(TARGET), 'a restart before any write keeps the revision');

      await withClient(lab, (client) => writeHistory(client, 20));
      await assertRoundTrip(await saveSnapshot(lab), await seen(), 2n * TARGET);
      await assertRoundTrip(await saveSnapshot(lab), await seen(), 3n * TARGET);
    });

    it('restores a db file with its leases and users, and without its alarms', async () => {
      await start({ auth: true });
      const before = await withClient(lab, async (client) => {
        await writeHistory(client, 500);
        const { ID } = await client.leaseClient.leaseGrant({ TTL: 600, ID: 0 });
        await client.put('leased').value('').lease(ID);
        const { header } = await client.maintenance.status();
        await client.maintenance.alarm({ action: 'Activate', memberID: header.member_id, alarm: 'Nospace' });
        return everything(client);
      });
      const path = await copyDbFile(lab);
      const { alarms, authEnabled, hasChecksum } = await inspectSnapshot(path, { allowDbFile: true });
      assert.deepEqual([alarms, authEnabled, hasChecksum], [['NOSPACE'], true, false]);

      await assertRoundTrip(path, before, TARGET);
      assert.equal(await lab.etcdctl(['alarm', 'list']), '');
      await assert.rejects(withClient({}, everything, lab.hosts[0]), /user name is empty/);
      const { lease } = before.kvs.find(({ key }) => key.toString() === 'leased');
      await withClient(lab, (client) => client.leaseClient.leaseRevoke({ ID: lease }));
      assert.equal((await seen()).kvs.length, before.kvs.length - 1);
    });

    it("counts a compaction's revision, which can be above that of every key", async () => {
      await start();
      await lab.put('kept', 'value');
      for (let round = 0; round < 3; round++) {
        await lab.put('gone', 'value');
        await lab.etcdctl(['del', 'gone']);
      }
      const before = await seen();
      await lab.etcdctl(['compact', '--physical', before.revision]);
      const path = await saveSnapshot(lab);
      const { revision, keyCount } = await inspectSnapshot(path);
      assert.deepEqual([revision, keyCount], ['8', 1]);
      await assertRoundTrip(path, before, TARGET);
    });

    it("is restored by the other version's tool too", async () => {
      await start({ hosts: 2 });
      await withClient(lab, (client) => writeHistory(client, 20));
      const before = await seen();
      await restore(
        lab,
        RESTORE_TOOLS[etcd === '3.4' ? '3.5' : '3.4'],
        await prepared(await saveSnapshot(lab), TARGET),
      );
      assert.deepEqual(await seen(), { ...before, revision: String(TARGET) });
      assert.equal((await hashesAfterProbe(lab)).size, 1);
      await Promise.all(lab.hosts.map((host) => host.killEtcd()));
      await Promise.all(lab.hosts.map((host) => host.startEtcd()));
      await lab.awaitHealthy();
      assert.equal((await inspectSnapshot(await saveSnapshot(lab))).members.length, 2);
    });

    it('gets the predicted cluster id for a member with several peer URLs', async () => {
      await start();
      const [host] = lab.hosts;
      const peerUrls = [`http://${host.address}:9`, host.peerUrl];
      await host.wipe();
      const cluster = peerUrls.map((url) => `${host.name}=${url}`).join(',');
      await run(tool, [
        ...[
          'snapshot',
          'restore',
          await fileOf((await sampleSnapshots()).older).then((path) => prepared(path, TARGET)),
        ],
        ...[`--name=${host.name}`, `--data-dir=${host.dataDir}`, '--initial-cluster-token=a tökén'],
        ...[`--initial-cluster=${cluster}`, `--initial-advertise-peer-urls=${peerUrls.join()}`],
      ]);
      await host.startEtcd();
      const { header } = await until(() => withClient(lab, (client) => client.maintenance.status()));
      assert.equal(header.cluster_id, restoredClusterId([{ peerUrls }], 'a tökén'));
    });
  });
}

describe('preparing a snapshot', function () {
  this.timeout(60_000);
  let snapshot, wanted;
  before(async () => {
    ({ snapshot } = await sampleSnapshots());
    wanted = { revision: String(TARGET), sha256: sha256(snapshot).toString('hex') };
  });

  it("does not count the marker that etcdutl's own bump leaves as a key", async () => {
    const dataDir = join(scratchDir(), 'data');
    const flags = [`--data-dir=${dataDir}`, '--bump-revision=1000', '--mark-compacted'];
    await run(etcdutl, ['snapshot', 'restore', await fileOf(snapshot), ...flags]);
    const { keyCount, revision } = await sampleSnapshots();
    const facts = await inspectSnapshot(join(dataDir, 'member/snap/db'), { allowDbFile: true });
    assert.deepEqual([facts.keyCount, Number(facts.revision)], [keyCount, Number(revision) + 1000]);
  });

  it('gives several readers the same bytes, and hashes the file once', async () => {
    let passes = 0;
    const onProgress = ({ bytes, total }) => (passes += Number(bytes === total));
    const upload = await prepareSnapshot(await fileOf(snapshot), wanted, { onProgress });
    const [first, ...others] = await Promise.all([1, 2, 3].map(() => buffer(upload.open())));
    assert.deepEqual(others, [first, first]);
    assert.equal(passes, 1);
  });

  it('never vouches for a file that has changed since it was checked', async () => {
    const upload = (path) => prepareSnapshot(path, wanted, {}).then(({ open }) => buffer(open()));
    const flipped = Buffer.from(snapshot);
    flipped[flipped.indexOf('largelarge')] ^= 1;
    for (const bytes of [flipped, snapshot.subarray(0, 20_000), (await sampleSnapshots()).older, 'text', '']) {
      await refusal(upload(await fileOf(bytes)), 'SNAPSHOT_CHANGED');
    }
  });

  it('fails, or sends what the host will refuse, when the file changes after it was hashed', async () => {
    const path = await fileOf(snapshot);
    const upload = await prepareSnapshot(path, wanted, {});
    await buffer(upload.open());

    await writeFile(path, Buffer.from(snapshot).fill(1, 20_000, 20_010));
    await refusal(inspectSnapshot(await fileOf(await buffer(upload.open()))), 'SNAPSHOT_CORRUPT', /checksum/);
    await truncate(path, 20_000);
    await refusal(buffer(upload.open()), 'SNAPSHOT_CHANGED');
    await rm(path);
    await refusal(buffer(upload.open()), 'SNAPSHOT_MISSING');
  });
});
