// The snapshots that k3s takes by itself. F01 and F13 are upstream's failures with half-written and zipped files.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from 'shlex';
import { needsSystemdLab, startRancherLab } from '../lab/index.js';
import { expectExit, fileWith, findingOf } from '../support/cluster.js';

describe('snapshot sync', function () {
  this.timeout(300_000);
  let lab, first, second, folder, plain, zipped, elsewhere;

  const list = (...flags) => expectExit(lab, 0, 'snapshot', 'list', ...flags);
  const verify = (wanted, code = 0) => expectExit(lab, code, 'snapshot', 'verify', wanted);
  const restore = (wanted, code, ...flags) => expectExit(lab, code, 'restore', '--snapshot', wanted, ...flags);
  const places = ({ snapshots }) => snapshots.map(({ location, where }) => location ?? where);
  const planned = ({ plan }, label) => plan.facts.find((fact) => fact.label === label).value;
  const configMaps = async () => (await lab.kubectl(['get', 'configmaps', '--output=name'])).match(/(?<=\/)mark-\w+/g);
  const pids = () => Promise.all(lab.servers.map((host) => host.sh(`systemctl show -p MainPID ${host.unit}`)));
  const withNoStore = () => ['-f', fileWith(lab, (_, cluster) => delete cluster.spec.backup)];

  /** Names tell the time to the second. */
  async function save(host, name, flags = '', into = folder) {
    await lab.kubectl(['create', 'configmap', `mark-${name}`]);
    await sleep(1000);
    const output = await host.sh(`${host.program} etcd-snapshot save --name ${name} ${flags} 2>&1`);
    const path = `${into}/${/Snapshot (\S+) saved/.exec(output)[1]}`;
    return { name: basename(path), path, location: `${host.name}:${path}` };
  }

  before(async function () {
    needsSystemdLab(this);
    lab = await startRancherLab({ distribution: 'k3s', servers: 2 });
    [first, second] = lab.servers;
    folder = `${first.rancherDir}/server/db/snapshots`;
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'stored');
    await first.sh(`mkdir '/srv/my snapshots'`);
    plain = await save(first, 'plain');
    elsewhere = await save(first, 'elsewhere', `--dir '/srv/my snapshots'`, '/srv/my snapshots');
    zipped = await save(second, 'zipped', '--snapshot-compress');
    await lab.kubectl(['create', 'configmap', 'mark-later']);
  });
  afterEach(async function () {
    if (this.currentTest.isFailed()) console.error(await lab.logs(15));
  });
  after(() => lab?.down());

  it('lists them with the store, newest first, but no file that is hidden or being written', async () => {
    await first.sh(`cd ${folder} && head -c 50000 ${plain.name} | tee .hidden >late-server-1-4000000000.part`);
    assert.deepEqual(places(await list()), [zipped.location, elsewhere.location, plain.location, 'store']);
    assert.deepEqual(places(await list(...withNoStore())), [zipped.location, elsewhere.location, plain.location]);
    const { stdout } = await lab.refloat('snapshot', 'list');
    assert.ok(stdout.includes(elsewhere.location), stdout);
    assert.match(stdout, /^stored .* 1\.33\.4\+k3s\d .* store$/m);
    assert.equal((await expectExit(lab, 0, 'status')).newestSnapshot.location, zipped.location);
  });

  it('verifies the same bytes by name and by path, plain, zipped or with a space (F13)', async () => {
    for (const { name, path, location } of [plain, elsewhere]) {
      const [sha256] = (await first.sh(`sha256sum <${quote(path)}`)).split(' ');
      for (const wanted of [name, location]) assert.equal((await verify(wanted)).sha256, sha256);
    }
    const [byName, ...others] = await Promise.all([zipped.name, zipped.location, 'latest'].map((one) => verify(one)));
    for (const { sha256, holder } of others) assert.deepEqual([sha256, holder.host], [byName.sha256, second.name]);
    assert.deepEqual(byName.kubernetes.nodes, ['server-1', 'server-2']);
    assert.match(byName.kubernetes.version, /^1\.33\.4\+k3s/);
    assert.deepEqual(readdirSync(join(lab.env.REFLOAT_HOME, 'scratch')), []);
    const bare = await expectExit(lab, 2, 'snapshot', 'verify', 'main', plain.path);
    assert.ok(findingOf(bare, 'SNAPSHOT_MISSING').remedy.includes(`HOST:${plain.path}`));
  });

  it('tells one name on two hosts apart, and restores the host that holds the file', async () => {
    await first.sh(`cp ${plain.path} ${folder}/${zipped.name}`);
    const { remedy } = findingOf(await restore(zipped.name, 2, '--dry-run'), 'SNAPSHOT_AMBIGUOUS');
    assert.ok(remedy.includes(zipped.location) && remedy.includes(`server-1:${zipped.path}`), remedy);
    const report = await restore(zipped.location, 0, '--dry-run');
    assert.equal(planned(report, 'Snapshot'), `${zipped.path} on server-2`);
    assert.match(planned(report, 'Order'), /^server-2 is restored/);
    await first.sh(`rm ${folder}/${zipped.name}`);
  });

  it('refuses a truncated, a flipped and an empty file by its path on the host, with nothing stopped (F01)', async () => {
    const before = await pids();
    const path = `${folder}/bad-server-1-${Math.floor(Date.now() / 1000) + 600}`;
    const makers = {
      SNAPSHOT_TRUNCATED: `head -c 50000 ${plain.path} >${path}`,
      SNAPSHOT_CORRUPT: `cp ${plain.path} ${path} && printf flipped | dd of=${path} bs=1 seek=20000 conv=notrunc`,
      SNAPSHOT_EMPTY: `: >${path}`,
    };
    for (const [code, script] of Object.entries(makers)) {
      await first.sh(script);
      const report = await restore('latest', 2, '--yes');
      assert.ok(findingOf(report, code).message.startsWith(`${path} on server-1 is`), JSON.stringify(report));
      findingOf(report, 'LATEST_UNCERTAIN');
    }
    await first.sh(`rm ${path}`);
    assert.deepEqual(await pids(), before);
  });

  it('leaves deleting to k3s with a command that works, and forgets what is gone', async () => {
    const [told, removed] = [await save(first, 'told'), await save(second, 'removed')];
    const refused = await expectExit(lab, 2, 'snapshot', 'delete', told.name, '--yes');
    await first.sh(/`(.*)`/.exec(findingOf(refused, 'SNAPSHOT_NOT_IN_STORE').remedy)[1]);
    await second.sh(`rm ${removed.path}`);
    assert.ok((await lab.kubectl(['get', 'etcdsnapshotfiles'])).includes(removed.name), 'its object outlives it');
    assert.deepEqual(places(await list()), [zipped.location, elsewhere.location, plain.location, 'store']);
    findingOf(await verify(removed.name, 2), 'SNAPSHOT_NOT_FOUND');
  });

  it('lists what is in an unknown bucket or on a silent host as such, soon, and refuses to use it', async () => {
    const location = 's3://bucket/folder/remote-server-1-4000000000.zip';
    const object = {
      apiVersion: 'k3s.cattle.io/v1',
      kind: 'ETCDSnapshotFile',
      metadata: { name: 's3-remote' },
      spec: { snapshotName: basename(location), nodeName: 's3', location, s3: { bucket: 'bucket' } },
      status: { size: '5243k', creationTime: '2096-10-02T07:06:40Z', readyToUse: true },
    };
    await lab.kubectl(['create', '-f', '-'], { input: JSON.stringify(object) });
    findingOf(await verify(basename(location), 2), 'SNAPSHOT_OUT_OF_REACH');
    const { plan } = await restore('latest', 0, '--dry-run');
    assert.ok(
      plan.warnings.some((line) => line.startsWith(`${location} is newer`)),
      plan.warnings.join('\n'),
    );

    await second.isolate([22]);
    try {
      const began = Date.now();
      const { snapshots, problems } = await list();
      assert.ok(Date.now() - began < 9000, 'sooner than the usual time to connect');
      const whereIs = (wanted) => snapshots.find((one) => one.location === wanted).where;
      assert.deepEqual([location, zipped.location, plain.location].map(whereIs), ['s3', 'unreachable', 'host']);
      assert.deepEqual(
        problems.map(({ code, host }) => [code, host]),
        [['HOST_UNREACHABLE', 'server-2']],
      );
      findingOf(await restore(zipped.name, 2, '--dry-run', '--without', 'server-2'), 'SNAPSHOT_OUT_OF_REACH');
    } finally {
      await second.rejoin();
    }
  });

  it('restores a zipped one as `latest` with the cluster down, no store, and S3 settings on (F13)', async () => {
    for (const host of lab.servers) {
      const settings = 'etcd-s3: true\netcd-s3-bucket: bucket\netcd-s3-endpoint: 127.0.0.1:1\n';
      await host.sh(`mkdir -p ${host.configFile}.d && cat >${host.configFile}.d/s3.yaml`, { input: settings });
      await host.wipe();
    }
    const listing = await list(...withNoStore());
    assert.deepEqual([places(listing), listing.apiAnswered], [[zipped.location, plain.location], false]);
    await restore('latest', 0, '--yes', ...withNoStore());
    assert.deepEqual(await configMaps(), ['mark-elsewhere', 'mark-plain', 'mark-zipped']);
  });

  it('restores a plain one by a path with a space, with S3 settings off (F13)', async () => {
    for (const host of lab.servers) await host.sh(`rm ${host.configFile}.d/s3.yaml`);
    await restore(elsewhere.location, 0, '--yes');
    assert.deepEqual(await configMaps(), ['mark-elsewhere', 'mark-plain']);
  });
});
