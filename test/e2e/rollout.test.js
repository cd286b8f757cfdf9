import assert from 'node:assert/strict';
import { needsSystemdLab, startLoopbackLab, startSystemdLab } from '../lab/index.js';
import { APPLY, applyUnderWriter, assertClean, assertWhole, create, movesOf, onBlankHosts } from '../support/built.js';
import { pidsOf, runningHosts, takeCredentials, withSpec } from '../support/built.js';
import { assertTidy, expectExit, findingOf, headerOf, setAsideOn } from '../support/cluster.js';
import { startWriter, underWriter } from '../support/steady-writer.js';
import { startWatching } from '../support/watching.js';

const namesOf = (hosts) => hosts.map(({ name }) => name);
const hostsIn = (report, kind) => movesOf(report).flatMap((move) => (move.startsWith(kind) ? move.split(' ')[1] : []));
const environmentOf = (host) => host.sh(`tr '\\0' '\\n' </proc/$(systemctl show -p MainPID --value etcd)/environ`);

onBlankHosts('the life of a built cluster, under a writer', { hosts: 5 }, (lab) => {
  const racks = { 'etcd-1': 'a', 'etcd-2': 'b', 'etcd-3': 'c', 'etcd-4': 'a', 'etcd-5': 'b' };

  it('creates 3 members with TLS', async () => {
    await create(lab(), { version: lab().older, replicas: 3 }, (hosts) => {
      for (const [name, rack] of Object.entries(racks)) hosts[name].spec.failureDomain = rack;
    });
    assert.deepEqual(namesOf(await assertWhole(lab(), 3, lab().older)), ['etcd-1', 'etcd-2', 'etcd-3']);
    assert.equal((await expectExit(lab(), 0, 'status')).health, 'healthy');
  });

  it('prints the whole sequence in a dry run, and changes nothing on the hosts', async () => {
    const fingerprint = () =>
      Promise.all(
        lab().hosts.map((host) =>
          host.sh('find /etc/etcd /usr/local/bin /var/lib/refloat -type f -exec md5sum {} + 2>&1 | sort'),
        ),
      );
    const before = await fingerprint();
    lab().describe({ replicas: 5 });
    const { plan } = await expectExit(lab(), 0, 'apply', '--dry-run');
    const moves = plan.facts.filter(({ label }) => label.startsWith('Move')).map(({ value }) => value);
    assert.deepEqual(
      moves.map((move) => move.split(' ').slice(0, 2).join(' ')),
      ['etcd-4 joins', 'etcd-4 is', 'etcd-5 joins', 'etcd-5 is'],
    );
    assert.match(moves[0], /since the cluster has 3 of 5 members, and a has the fewest/);
    assert.deepEqual(await fingerprint(), before);
  });

  it('grows to 5', async () => {
    await applyUnderWriter(lab(), { replicas: 5 });
    await assertWhole(lab(), 5, lab().older);
    assert.equal((await takeCredentials(lab())).endpoints.length, 5);
  });

  it('shrinks to 3: first the annotated Host, and then from the fullest domain', async () => {
    const report = await applyUnderWriter(lab(), { replicas: 3 }, (hosts) => {
      hosts['etcd-1'].metadata.annotations = { 'refloat.dev/delete': '' };
    });
    const [first, second] = hostsIn(report, 'remove');
    assert.deepEqual([first, racks[second]], ['etcd-1', 'b']);
    await assertWhole(lab(), 3);
    await assertClean(lab());
    assert.equal((await setAsideOn(lab().hosts[0])).length, 1);
    assert.equal((await expectExit(lab(), 0, 'status')).health, 'healthy');
  });

  it('rolls 3.4 to 3.5 by replacement, and keeps its cluster id', async () => {
    const before = await headerOf(lab());
    const report = await applyUnderWriter(lab(), { version: lab().newer }, (hosts) => {
      delete hosts['etcd-1'].metadata.annotations;
      for (const host of Object.values(hosts)) delete host.spec.failureDomain;
    });
    assert.deepEqual([hostsIn(report, 'join').length, hostsIn(report, 'update')], [3, []]);
    await assertWhole(lab(), 3, lab().newer);
    await assertClean(lab());
    assert.equal((await headerOf(lab())).clusterId, before.clusterId);
  });

  it('moves a member off a Host that is no longer selected', async () => {
    const [left] = await runningHosts(lab());
    const report = await applyUnderWriter(lab(), {}, (hosts) => (hosts[left.name].metadata.labels.role = 'none'));
    assert.deepEqual(hostsIn(report, 'retire'), [left.name]);
    await assertWhole(lab(), 3);
    lab().describe({}, (hosts) => (hosts[left.name].metadata.labels.role = 'etcd'));
  });

  it('has its certificates renewed with no restart', async () => {
    const hosts = await runningHosts(lab());
    const certificates = () => Promise.all(hosts.map((host) => host.sh('cat /etc/etcd/pki/peer.crt')));
    const [pids, before] = [await pidsOf(hosts), await certificates()];
    await underWriter(lab(), () => expectExit(lab(), 0, 'certs', 'renew', '--yes'));
    assert.ok((await certificates()).every((certificate, index) => certificate !== before[index]));
    assert.deepEqual(await pidsOf(hosts), pids);
  });

  it('heals a killed host by itself, without reaching it, and clears it once it is back', async function () {
    // etcd takes over two minutes to give up on a peer that has gone without a word.
    this.timeout(600_000);
    const dead = (await runningHosts(lab()))[1];
    const watcher = await startWatching(lab());
    try {
      const [heal] = await underWriter(lab(), () => dead.powerOff().then(() => watcher.healsEnded(1, 400_000)));
      assert.deepEqual([heal.kind, heal.code, hostsIn(heal, 'remove')], ['apply', 'OK', [dead.name]]);
      assert.match(heal.next.join(), new RegExp(`${dead.name} still has the cluster's data`));
    } finally {
      await watcher.stop();
    }
    await assertWhole(lab(), 3, lab().newer);

    await dead.powerOn();
    assert.deepEqual(movesOf(await applyUnderWriter(lab(), {})), [`retire ${dead.name}`]);
    await assertClean(lab());
  });

  it('offers the survivor when quorum is lost, and loses no acknowledged write by it', async () => {
    const [survivor, ...lost] = await runningHosts(lab());
    // Only what the survivor has acknowledged is sure to be on it.
    const writer = await startWriter(lab(), [survivor]);
    try {
      await Promise.all(lost.map((host) => host.powerOff()));
      findingOf(await expectExit(lab(), 2, ...APPLY), 'NO_QUORUM');
      const status = await lab().refloat('status');
      assert.ok(status.stdout.includes(`--from-member ${survivor.name}`), status.stdout);

      const without = lost.flatMap(({ name }) => ['--without', name]);
      await expectExit(lab(), 0, 'restore', '--from-member', survivor.name, ...without, '--fenced', '--yes');
      await expectExit(lab(), 0, ...APPLY, ...without);
      await writer.finish();
    } finally {
      await writer.stop();
    }
    await assertWhole(lab(), 3, lab().newer);
  });
});

onBlankHosts('a built cluster with no spare', { hosts: 3 }, (lab) => {
  it('rolls 3.4 to 3.5 in place, the leader last, and loses no write', async () => {
    await create(lab(), { version: lab().older });
    lab().describe({ replicas: 3 });
    const { result } = await applyUnderWriter(lab(), { version: lab().newer });
    assert.deepEqual(
      result.moves.map(({ kind }) => kind),
      ['update', 'update', 'moveLeader', 'update'],
    );
    await assertWhole(lab(), 3, lab().newer);
    await assertClean(lab());
  });

  it('sets and removes extra arguments, whose text stays text', async () => {
    const awkward = 'https://a.example,$(touch /x) "%h" `y` \\z';
    await applyUnderWriter(lab(), { extraArgs: { 'host-whitelist': awkward, 'snapshot-count': '5000' } });
    assert.ok((await environmentOf(lab().hosts[0])).includes(`ETCD_HOST_WHITELIST=${awkward}\n`));
    assert.equal((await expectExit(lab(), 0, ...APPLY)).result.changed, false);

    await applyUnderWriter(lab(), { extraArgs: undefined });
    assert.doesNotMatch(await environmentOf(lab().hosts[0]), /WHITELIST|SNAPSHOT_COUNT/);
  });

  it('comes back by itself after a reboot of every host', async () => {
    await Promise.all(lab().hosts.map((host) => host.reboot()));
    await lab().awaitHealthy();
    await assertWhole(lab(), 3, lab().newer);
  });

  it('heals a wiped member where it is, which never founds a cluster of its own', async () => {
    const wiped = lab().hosts[2];
    await wiped.wipe();
    const report = await underWriter(lab(), () => expectExit(lab(), 0, ...APPLY, '--heal', wiped.name));
    assert.deepEqual(
      movesOf(report),
      ['remove', 'retire', 'join', 'promote'].map((kind) => `${kind} ${wiped.name}`),
    );
    await assertWhole(lab(), 3, lab().newer);
  });

  it('comes back from its last snapshot after a delete', async () => {
    await lab().put('precious', 'kept');
    const { result } = await expectExit(lab(), 0, 'delete', '--yes');
    assert.equal((await expectExit(lab(), 0, 'delete', '--yes')).result.changed, false);

    await expectExit(lab(), 0, ...APPLY, '--recreate');
    await takeCredentials(lab());
    assert.deepEqual(await lab().dump(), {});
    await expectExit(lab(), 0, 'restore', '--snapshot', result.snapshot, '--allow-other-cluster', '--yes');
    assert.equal((await lab().etcdctl(['get', 'precious', '--print-value-only'])).trim(), 'kept');
    await assertWhole(lab(), 3, lab().newer);
  });
});

describe('a cluster that was built by hand', function () {
  this.timeout(400_000);
  let lab;
  before(async function () {
    needsSystemdLab(this);
    const etcdEnv = { ETCD_AUTO_COMPACTION_RETENTION: '7h' };
    lab = await startSystemdLab({ hosts: 4, members: ['etcd-1', 'etcd-2', 'etcd-3'], tls: true, etcdEnv });
    await withSpec(lab);
  });
  after(() => lab?.down());

  it('is upgraded in place though it has a spare, and keeps its unit, flags and CA', async () => {
    const members = lab.hosts.slice(0, 3);
    const ownFiles = () =>
      Promise.all(
        members.map((host) =>
          host.sh('md5sum /etc/default/etcd /etc/etcd/pki/* && systemctl show -p FragmentPath etcd'),
        ),
      );
    const before = await ownFiles();

    const report = await applyUnderWriter(lab, {
      version: lab.newer,
      replicas: 3,
      extraArgs: { 'snapshot-count': '5000' },
    });

    assert.deepEqual(hostsIn(report, 'update').sort(), namesOf(members));
    assert.match(report.plan.warnings.join(), /hold that package/);
    await assertWhole(lab, 3, lab.newer);
    assert.deepEqual(await ownFiles(), before);
    assert.match(await environmentOf(members[0]), /ETCD_SNAPSHOT_COUNT=5000/);
  });

  it("is refused a new member while nobody has its CA's key", async () => {
    const report = await applyUnderWriter(
      lab,
      {},
      (hosts) => (hosts['etcd-2'].metadata.annotations = { 'refloat.dev/delete': '' }),
      2,
    );
    findingOf(report, 'CA_KEY_MISSING');
  });

  it("has a member replaced by a blank host, which gets the others' programs and flags", async () => {
    const ca = { cert: { file: lab.tls.ca }, key: { file: lab.tls.authority.key } };
    const report = await applyUnderWriter(lab, { ca, version: undefined });

    assert.deepEqual(movesOf(report), ['join etcd-4', 'promote etcd-4', 'remove etcd-2', 'retire etcd-2']);
    await assertWhole(lab, 3, lab.newer);
    assert.match(await environmentOf(lab.hosts[3]), /ETCD_AUTO_COMPACTION_RETENTION=7h/);
    assert.equal(
      await lab.hosts[3].sh('ls /etc/etcd/pki/ca.key 2>/dev/null || true'),
      '',
      "the user's key stays with them",
    );
    await lab.hosts[1].reboot();
    assert.equal(await lab.hosts[1].isEtcdRunning(), false, 'the freed host founds no cluster');
  });

  it('takes the freed host back with its own settings, and has it start at boot', async () => {
    const wanted = '/etc/systemd/system/multi-user.target.wants/etcd.service';
    await lab.hosts[1].sh(`rm ${wanted}`);
    const report = await applyUnderWriter(lab, {}, (hosts) => {
      [hosts['etcd-4'].metadata.annotations, hosts['etcd-2'].metadata.annotations] = [
        hosts['etcd-2'].metadata.annotations,
        undefined,
      ];
    });
    assert.deepEqual(movesOf(report), ['join etcd-2', 'promote etcd-2', 'remove etcd-4', 'retire etcd-4']);
    await assertWhole(lab, 3, lab.newer);
    assert.match(await lab.hosts[1].sh('systemctl show -p FragmentPath etcd'), /\/lib\/systemd/);
    await lab.hosts[1].sh(`test -L ${wanted}`);
  });
});

describe('a cluster that commands run, with authentication on', function () {
  this.timeout(400_000);
  let lab;
  before(async () => (lab = await withSpec(await startLoopbackLab({ etcd: '3.4', auth: true }))));
  after(() => lab?.down());

  it('is refused 3.5 until authentication is off, and then upgraded in place', async () => {
    lab.describe({ version: lab.newer });
    findingOf(await expectExit(lab, 2, ...APPLY), 'AUTH_BLOCKS_UPGRADE');
    await lab.etcdctl(['auth', 'disable']);
    lab.auth = undefined;
    delete lab.etcdctlEnv.ETCDCTL_USER;

    await applyUnderWriter(lab, {});
    await assertWhole(lab, 3, lab.newer);
    await assertTidy(lab);
  });

  it('is refused an argument that Refloat could not get to it', async () => {
    lab.describe({ extraArgs: { 'snapshot-count': '5000' } });
    assert.match(findingOf(await expectExit(lab, 2, ...APPLY), 'ARGUMENT_FIXED').message, /commands of your own/);
  });
});
