import assert from 'node:assert/strict';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shlex';
import { openStore } from '../../src/activities/store/open.js';
import { makeAgeKey } from '../lab/age.js';
import { killProcesses, scratchDir, startKubeadmLab, startLoopbackLab, tools, until } from '../lab/index.js';
import { startS3 } from '../lab/s3.js';
import { assertServes, expectExit, headerOf, saveBase } from '../support/cluster.js';
import { assertNoScratch, drill, drillRecord, scratchProcesses, withBitFlipped } from '../support/drills.js';
import { assertMarks, inKubernetesLab, saveMarked } from '../support/kubernetes.js';
import { whenUp } from '../support/operator.js';
import { runnerPid } from '../support/processes.js';
import { writeBackup } from '../support/schedules.js';
import { QUICK_ETCD, withClient } from '../support/snapshots.js';

const ETCD = tools.etcd['3.5'];
const ON_WORKER = { drill: { programs: ETCD.dir } };

const save = (lab, name) => expectExit(lab, 0, 'snapshot', 'save', '--name', name);

/** etcd's programs, some of which first run a line of shell. */
function programsWith(lines) {
  const dir = scratchDir();
  for (const name of ['etcd', 'etcdctl', 'etcdutl']) {
    if (!lines[name]) symlinkSync(ETCD[name], join(dir, name));
    else writeFileSync(join(dir, name), `#!/bin/sh\n${lines[name]}\nexec ${quote(ETCD[name])} "$@"\n`, { mode: 0o755 });
  }
  return { drill: { programs: dir } };
}

function socketsOf(pid) {
  const links = readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));
  return links.flatMap((link) => /^socket:\[(\d+)\]/.exec(link)?.[1] ?? []);
}

/** Kills the runner of a drill whose scratch etcd is up, and has `stalled` to keep it so. */
async function killRunnerDuring(lab, stalled) {
  const command = lab.spawnRefloat('snapshot', 'drill', 'base', '-o', 'json');
  await until(() => existsSync(stalled), { timeout: 30_000 });
  const etcd = scratchProcesses(lab.dir).find(({ name }) => name === 'etcd');
  assert.equal(statSync(etcd.folder).mode & 0o777, 0o700);
  const tcp = ['tcp', 'tcp6'].flatMap((table) => readFileSync(`/proc/net/${table}`, 'utf8').split('\n'));
  const inodes = tcp.map((line) => line.trim().split(/\s+/)[9]);
  assert.deepEqual(
    socketsOf(etcd.pid).filter((inode) => inodes.includes(inode)),
    [],
  );

  await killProcesses([{ pid: runnerPid(lab) }]);
  await command.done;
  await until(() => scratchProcesses(lab.dir).length === 0 && !existsSync(etcd.folder), { timeout: 10_000 });
}

/** Holds up the first count of keys. */
const stallOnce = (mark) => `case "$*" in *--from-key*) mkdir ${quote(mark)} 2>/dev/null && exec sleep 600 ;; esac`;

describe('drills on the worker', function () {
  this.timeout(120_000);
  let lab, s3;
  before(async () => {
    [lab, s3] = await Promise.all([startLoopbackLab({ hosts: 1, etcdEnv: QUICK_ETCD }), startS3()]);
    await saveBase(lab);
  });
  beforeEach(() => writeBackup(lab, ON_WORKER));
  afterEach(() => assertNoScratch(lab));
  after(() => Promise.all([lab?.down(), s3?.down()]));

  it('refuse a name or a folder of programs that will not do, and a leader, and record nothing', async () => {
    assert.match((await drill(lab, 2, 'bsae')).findings[0].remedy, /Did you mean "base"/);
    writeBackup(lab, { drill: { programs: tools.etcd['3.4'].dir } });
    assert.match((await drill(lab, 2)).findings[0].message, /has etcd 3\.4\.\d+, which cannot read/);
    writeBackup(lab, {});
    const { code, findings } = await drill(lab, 2);
    assert.equal(code, 'DRILL_NO_ETCD');
    assert.match(findings[0].message, /the worker has no etcd; etcd-1 is the leader/);
    assert.equal(drillRecord(lab, 'base'), undefined);
  });

  it('do not blame a snapshot for programs that fail on any', async () => {
    for (const broken of [{ etcd: '[ "$1" = --version ] || exit 1' }, { etcdutl: '[ "$1" = version ] || exit 1' }]) {
      writeBackup(lab, programsWith(broken));
      assert.equal((await drill(lab, 1)).code, 'DRILL_ETCD_FAILED');
    }
    assert.equal(drillRecord(lab, 'base'), undefined);
  });

  it('blame a snapshot that working programs reject', async () => {
    writeBackup(lab, programsWith({ etcdutl: '[ "$3" != snapshot.db ] || printf x >>snapshot.db' }));
    const { code, findings } = await drill(lab, 1);
    assert.deepEqual([code, drillRecord(lab, 'base').passed], ['DRILL_REJECTED', false]);
    assert.match(findings[0].log.join('\n'), /hash/);
  });

  it('leave no scratch etcd when the runner is killed, and go on when run again', async () => {
    const stalled = join(lab.dir, 'stalled');
    writeBackup(lab, programsWith({ etcdctl: stallOnce(stalled) }));
    await killRunnerDuring(lab, stalled);
    assert.equal((await drill(lab, 0, 'base')).result.keyCount, 3);
  });

  it('leave nothing, and record nothing, when they run out of time', async () => {
    const before = drillRecord(lab, 'base');
    writeBackup(lab, programsWith({ etcdctl: stallOnce(join(lab.dir, 'stalled again')) }));
    assert.equal((await drill(lab, 1, 'base', '--timeout', 'transfer=3s')).code, 'STEP_TIMED_OUT');
    assert.deepEqual(drillRecord(lab, 'base'), before);
  });

  it('fail a snapshot that differs from its manifest, and the newest when it is cut short', async () => {
    await save(lab, 'spoilt');
    const path = join(lab.store, 'main/spoilt.json');
    const manifest = JSON.parse(readFileSync(path, 'utf8'));
    for (const change of [{ keyCount: 4 }, { revision: '2' }]) {
      writeFileSync(path, JSON.stringify({ ...manifest, ...change }));
      assert.equal((await drill(lab, 1)).code, 'DRILL_MISMATCH');
    }
    truncateSync(join(lab.store, 'main/spoilt.db'), 5000);
    await drill(lab, 1);
    assert.equal(drillRecord(lab, 'spoilt').problem.code, 'SNAPSHOT_TRUNCATED');
  });

  it('prove an encrypted snapshot in S3, catch its damage, and hold no wrong key or endpoint against it', async () => {
    const [{ identity }, other] = [await makeAgeKey(), await makeAgeKey()];
    const backup = { ...ON_WORKER, store: { s3: s3.spec }, compression: 'gzip', encryption: { identity } };
    const recorded = async () => JSON.parse(await s3.read('main/sealed.drill'));
    writeBackup(lab, backup);
    await save(lab, 'sealed');
    const { operation } = await drill(lab, 0);

    writeBackup(lab, { ...backup, encryption: { identity: other.identity } });
    assert.equal((await drill(lab, 1)).code, 'BACKUP_KEY_WRONG');
    writeBackup(lab, { ...backup, store: { s3: { ...s3.spec, bucket: 'absent' } } });
    assert.match((await drill(lab, 2)).code, /^STORE_/);
    writeBackup(lab, { ...backup, store: { s3: s3.readOnlySpec } });
    assert.match((await drill(lab, 1)).summary, /passed its drill, and that could not be recorded/);
    assert.deepEqual(await recorded(), { ...(await recorded()), operation, passed: true });

    const key = 'main/sealed.db.gz.age';
    await s3.put(key, withBitFlipped(await s3.read(key)));
    writeBackup(lab, backup);
    assert.equal((await drill(lab, 1)).code, 'SNAPSHOT_CORRUPT');
    assert.equal((await recorded()).passed, false);
  });

  it('go with a restore plan that warns of a sharp fall in keys', async () => {
    const warnings = async (name) =>
      (await expectExit(lab, 0, 'restore', '--snapshot', name, '--dry-run')).plan.warnings.join('\n');
    await withClient(lab, async (client) => {
      for (let index = 0; index < 37; index++) await client.put(`many/${index}`).value('x');
      await save(lab, 'full');
      await client.delete().prefix('many/');
    });
    await save(lab, 'emptied');
    assert.match(await warnings('emptied'), /3 keys, and the snapshot before it 40: a fall of 92%.* restore full/);
    assert.doesNotMatch(await warnings('full'), /a fall of/);
  });

  it('pass a snapshot whose lease expires in the scratch etcd', async () => {
    const lease = /lease (\w+) granted/.exec(await lab.etcdctl(['lease', 'grant', '5']))[1];
    const keeper = setInterval(
      () => lab.etcdctl(['lease', 'keep-alive', '--once', lease]).catch(() => undefined),
      1000,
    );
    await lab.etcdctl(['put', 'leased', 'x', `--lease=${lease}`]);
    const saved = await save(lab, 'leased').finally(() => clearInterval(keeper));
    writeBackup(lab, programsWith({ etcdctl: 'case "$*" in *--from-key*) sleep 8 ;; esac' }));

    const { result } = await drill(lab, 0, 'leased');

    assert.deepEqual([result.keyCount, result.revision], [4, saved.result.revision]);
  });

  it('pass the snapshot of a restored cluster, whose revision is compacted and above every key', async () => {
    await expectExit(lab, 0, 'restore', '--snapshot', 'base', '--yes');
    await lab.etcdctl(['del', '', '--from-key']);
    await lab.etcdctl(['compact', '--physical', String((await headerOf(lab)).revision)]);
    await save(lab, 'compacted');
    assert.equal((await drill(lab, 0, 'compacted')).result.keyCount, 0);
  });

  it('run on the schedule that apply sets', async () => {
    await save(lab, 'newest');
    writeBackup(lab, { drill: { ...ON_WORKER.drill, schedule: '@every 3s' } });
    await expectExit(lab, 0, 'apply', '--yes');
    const worker = await whenUp(lab.spawnRefloat('worker', '-o', 'json'));
    try {
      assert.equal((await until(() => drillRecord(lab, 'newest'), { timeout: 40_000 })).passed, true);
      writeBackup(lab, ON_WORKER);
      await expectExit(lab, 0, 'apply', '--yes');
      const store = openStore({ store: { path: lab.store } }, 'main');
      await until(async () => (await store.entry('newest')).usedBy.length === 0);
    } finally {
      worker.child.kill();
      await worker.done;
    }
  });
});

for (const etcd of ['3.4', '3.5']) {
  describe(`drills on a host with etcd ${etcd}`, function () {
    this.timeout(120_000);
    let lab;
    before(async () => {
      lab = await startLoopbackLab({ etcd, tls: true, auth: true });
      await saveBase(lab);
    });
    afterEach(() => assertNoScratch(lab));
    after(() => lab?.down());

    it('use a follower, clear what a power cut left there, and leave the cluster as it was', async () => {
      for (const { stateDir } of lab.hosts) mkdirSync(join(stateDir, 'drills/etcd-99999999/data'), { recursive: true });
      const before = await headerOf(lab);

      const { result } = await drill(lab, 0);

      const host = lab.hosts.find(({ name }) => name === result.host);
      for (const other of lab.hosts) if (other !== host) await other.sh(`rm -r ${quote(other.stateDir)}/drills`);
      const status = await lab.etcdctl(['endpoint', 'status', '-w', 'fields'], { host });
      assert.notEqual(/"MemberID" : (\d+)/.exec(status)[1], /"Leader" : (\d+)/.exec(status)[1]);
      assert.deepEqual([result.keyCount, drillRecord(lab, 'base').passed], [3, true]);
      assert.deepEqual(await headerOf(lab), before);
      await assertServes(lab, lab.saved);
    });

    it('leave no scratch etcd there when the runner is killed', async () => {
      const stalled = join(lab.dir, 'stalled');
      const { programs } = programsWith({ etcdctl: stallOnce(stalled) }).drill;
      const documents = lab.documents();
      for (const { spec } of documents.slice(0, -1)) spec.etcd.restoreTool = join(programs, 'etcdctl');
      lab.writeFile('refloat.yaml', documents);

      await killRunnerDuring(lab, stalled);

      assert.ok((await drill(lab, 0, 'base')).result.host);
      await assertServes(lab, lab.saved);
    });
  });
}

inKubernetesLab(
  'drills on a kubeadm host',
  () => startKubeadmLab({ controlPlanes: 2 }),
  (lab) => {
    it("use the etcd pod's programs, and leave the pod running", async () => {
      const etcdPids = () =>
        Promise.all(lab().controlPlanes.map((host) => host.sh('grep -lx etcd /proc/[0-9]*/comm 2>/dev/null || true')));
      const { keyCount } = await saveMarked(lab());
      const before = await etcdPids();

      const { result } = await drill(lab(), 0);

      const host = lab().controlPlanes.find(({ name }) => name === result.host);
      assert.equal(result.keyCount, keyCount);
      assert.match(before[0], /\d/);
      assert.deepEqual(await etcdPids(), before);
      assert.doesNotMatch(await host.sh(`ls ${host.stateDir}`), /drills/);
      await assertMarks(lab(), lab().controlPlanes, ['mark-saved']);
    });
  },
);
