import assert from 'node:assert/strict';
import { connect } from '../lab/etcd-data.js';
import { environmentFile } from '../lab/etcd-settings.js';
import { killProcesses, needsSystemdLab, until } from '../lab/index.js';
import { startKubeadmLab, startLoopbackLab, startRancherLab, startSystemdLab } from '../lab/index.js';
import { assertExit, assertTidy, expectExit, findingOf } from '../support/cluster.js';
import { inKubernetesLab } from '../support/kubernetes.js';
import { runnerPid } from '../support/processes.js';
import { churn, defragSteps, leaderOf, MIB, statusesOf } from '../support/space.js';
import { checkOnce } from '../support/watching.js';

const sizesOf = async (lab, hosts) => (await statusesOf(lab, hosts)).map(({ bytes }) => bytes);

/** Leaves about 4 MiB in each database that only a defragmentation frees. */
async function fragment(lab) {
  await churn(lab, { count: 16 });
  const revision = /"revision":(\d+)/.exec(await lab.etcdctl(['get', 'nothing', '-w', 'json']))[1];
  await lab.etcdctl(['compact', revision, '--physical']);
}

/** Starts a defragmentation, and gives it once its first member is done. */
async function defragFirst(lab) {
  const command = lab.spawnRefloat('defrag', '--yes', '-o', 'json', '--timeout', 'heartbeat=3s');
  await until(() => /done +\S+: defragment/.test(command.output.stderr), { what: 'the first member' });
  return command;
}

describe('defrag, on etcd 3.4 with authentication', function () {
  this.timeout(120_000);
  let lab;
  before(async () => {
    lab = await startLoopbackLab({ etcd: '3.4', auth: true, etcdEnv: { ETCD_QUOTA_BACKEND_BYTES: 8 * MIB } });
  });
  after(() => lab?.down());

  it('ends the same when its worker is killed between two members, and keeps the history', async () => {
    await fragment(lab);
    await lab.put('key', 'old');
    const revision = /"revision":(\d+)/.exec(await lab.etcdctl(['get', 'key', '-w', 'json']))[1];
    await lab.put('key', 'new');
    const command = await defragFirst(lab);
    await killProcesses([{ pid: runnerPid(lab) }]);
    assertExit(await command.done, 3);

    await expectExit(lab, 0, 'ops', 'resume');

    assert.deepEqual(
      (await sizesOf(lab)).filter((bytes) => bytes > MIB),
      [],
    );
    assert.match(await lab.etcdctl(['get', 'key', '--rev', revision]), /old/);
    await assertTidy(lab);
  });

  it('refuses while a member is down, and says that it stops the cluster if told to go without', async () => {
    const down = lab.hosts[2];
    await down.killEtcd();
    await lab.awaitHealthy(lab.hosts.slice(0, 2));
    assert.equal(findingOf(await expectExit(lab, 2, 'defrag', '--yes'), 'CLUSTER_NOT_WHOLE').host, down.name);
    const { plan } = await expectExit(lab, 0, 'defrag', '--without', down.name, '--dry-run');
    assert.match(plan.warnings[0], /whole cluster stops serving.*1 of 3 members/);
    await down.startEtcd();
    await lab.awaitHealthy();
  });

  it('stops at the first member that fails, and neither restarts it nor touches the leader', async () => {
    await fragment(lab);
    const name = await leaderOf(lab);
    const leader = lab.hosts.find((host) => host.name === name);
    const second = lab.hosts.findLast((host) => host !== leader);
    const command = await defragFirst(lab);
    await second.killEtcd();

    const result = await command.done;

    assert.equal(assertExit(result, 3).findings[0].host, second.name);
    assert.ok(!defragSteps(result.stderr).some((step) => step.startsWith(name)), result.stderr);
    assert.ok((await sizesOf(lab, [leader]))[0] > 3 * MIB);
    assert.equal(await second.isEtcdRunning(), false);
    await assertTidy(lab);
    await second.startEtcd();
    await lab.awaitHealthy();
  });

  it('leaves the alarm on when the live data exceeds the quota, and lifts it once keys are deleted', async () => {
    await lab.etcdctl(['del', 'churn']);
    await lab.fill(2 * MIB);
    for (const host of lab.hosts) {
      await host.killEtcd();
      await host.writeEnvFile(environmentFile(host, lab.hosts, { ETCD_QUOTA_BACKEND_BYTES: MIB }));
      await host.startEtcd();
    }
    await lab.awaitHealthy();
    await churn(lab);
    const report = await expectExit(lab, 3, 'defrag', '--yes');
    assert.match(findingOf(report, 'QUOTA_EXCEEDED').remedy, /Delete keys.*raise quota-backend-bytes/);
    await assert.rejects(lab.put('no', 'room'), /space exceeded/);

    await lab.etcdctl(['del', 'fill/', '--prefix']);
    assert.equal((await expectExit(lab, 0, 'defrag', '--yes')).result.alarmLifted, true);
    await lab.put('room', 'again');
  });

  it('refuses under a CORRUPT alarm, and never lifts that', async () => {
    const client = await connect(lab, lab.hosts[0]);
    const memberID = (await client.maintenance.status()).header.member_id;
    for (const alarm of ['Nospace', 'Corrupt']) await client.maintenance.alarm({ action: 'Activate', memberID, alarm });
    client.close();
    assert.equal((await expectExit(lab, 2, 'defrag', '--yes')).code, 'ALARM_CORRUPT');
    assert.match((await statusesOf(lab))[0].alarms.join(), /CORRUPT/);
  });
});

describe('defrag, on a nearly full disk', function () {
  this.timeout(120_000);
  let lab;
  before(async function () {
    needsSystemdLab(this);
    lab = await startSystemdLab({ etcd: '3.5' });
  });
  after(() => lab?.down());

  it('is refused with the sizes, before any member is touched, and works once there is room', async () => {
    const tight = lab.hosts[1];
    await tight.killEtcd();
    await tight.mountDisk('/var/lib/etcd', 400 * MIB);
    await tight.startEtcd();
    await lab.awaitHealthy();
    await lab.fill(20 * MIB);
    await fragment(lab);
    await tight.sh(`cd /var/lib/etcd; fallocate -l $(( $(df -k --output=avail . | tail -1) - 10240 ))K ballast`);
    const before = await sizesOf(lab);

    const { host, message } = findingOf(await expectExit(lab, 2, 'defrag', '--yes'), 'DISK_TOO_SMALL');

    assert.equal(host, tight.name);
    assert.match(message, /2\d\.\d MiB of live data needs \d+\.\d MiB of free disk space, and there is (9|10)\.\d MiB/);
    assert.deepEqual(await sizesOf(lab), before);
    await tight.sh('rm /var/lib/etcd/ballast');
    const { result } = await expectExit(lab, 0, 'defrag', '--yes');
    assert.ok(result.members.every(({ bytesBefore, bytesAfter }) => bytesAfter < bytesBefore - 2 * MIB));
  });
});

for (const [title, start, members] of [
  ['a kubeadm cluster of one host', startKubeadmLab, 1],
  ['k3s on three servers', () => startRancherLab({ distribution: 'k3s' }), 3],
]) {
  inKubernetesLab(`defrag and health checks, on ${title}`, start, (lab) => {
    it('compacts and defragments its etcd, and keeps its objects', async () => {
      await lab().kubectl(['create', 'configmap', 'precious']);
      const { plan, result } = await expectExit(lab(), 0, 'defrag', '--compact', '--yes');
      assert.equal(result.members.length, members);
      assert.equal(/whole cluster stops serving/.test(plan.warnings.join()), members === 1);
      assert.match(await lab().kubectl(['get', 'configmap', 'precious']), /precious/);
    });

    it('is checked once by the public workflow, which refuses an unknown option', async () => {
      const input = { version: 1, documents: lab().documents() };
      const [found, refused] = await checkOnce(lab(), input, { ...input, options: { wach: true } });
      assert.deepEqual([found.health, found.problems, found.hosts.length], ['healthy', [], members]);
      assert.deepEqual([refused.outcome, refused.code], ['refused', 'FIELD_UNKNOWN']);
    });
  });
}
