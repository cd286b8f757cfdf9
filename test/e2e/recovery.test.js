import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { run, tools, until } from '../lab/index.js';
import { checkout } from '../lab/tools.js';
import {
  asColleague,
  assertAsBefore,
  assertExit,
  assertRestored,
  assertServes,
  assertTidy,
  expectExit,
  fileWith,
  findingOf,
  moveOn,
  setAsideOn,
} from '../support/cluster.js';
import { after, around, before, killRunner, RESTORE, restoreUpTo } from '../support/faults.js';
import { inSystemdLab } from '../support/in-lab.js';
import { failAt, resetTraps } from '../support/step-traps.js';

inSystemdLab('after a restore has died', (getLab) => {
  it('start puts the old data back, though someone has removed the hold and etcd has founded an empty member', async () => {
    const lab = getLab();
    const earlier = await moveOn(lab);
    await killRunner(lab, await restoreUpTo(lab, after('set data aside')));
    await expectExit(lab, 0, 'ops', 'abandon', '--yes');
    await lab.hosts[0].sh('rm /etc/systemd/system/etcd.service.d/refloat.hold');
    await lab.hosts[0].startEtcd();
    await until(() => lab.hosts[0].sh(`ls ${lab.hosts[0].dataDir}/member/wal/*.wal`));

    await expectExit(lab, 0, 'start', '--yes');

    assert.match(await lab.hosts[0].sh(`rm -rv ${lab.hosts[0].dataDir}.refloat/*/stray-*`), /db/);
    await assertAsBefore(lab, earlier);
  });

  it('a late cancel does not roll back what clients have since written to', async () => {
    const lab = getLab();
    await moveOn(lab);
    const command = await restoreUpTo(lab, after('start etcd'));
    await killRunner(lab, command);
    await command.release();
    await lab.awaitHealthy();
    await lab.put('since', 'the start');

    assert.equal((await expectExit(lab, 3, 'ops', 'cancel')).code, 'CANCELLED');

    await assertServes(lab, { ...lab.saved, since: 'the start' });
    await assertTidy(lab);
  });

  it('a take-over that finds its plan stale says that it has ended the other operation', async () => {
    const lab = getLab();
    const earlier = await moveOn(lab);
    const first = await restoreUpTo(lab, before('move the new data in'));
    const colleague = asColleague(lab, 'colleague');
    const { operation } = await expectExit(colleague, 0, 'start', '--take-over', '--detach');
    await lab.hosts[0].sh('echo ETCD_QUOTA_BACKEND_BYTES=3000000000 >>/etc/default/etcd');

    await expectExit(colleague, 0, 'ops', 'approve');
    const { code, summary } = await expectExit(colleague, 3, 'ops', 'watch', operation);

    assert.equal(code, 'PLAN_STALE');
    assert.match(summary, /^It ended restore-/);
    assert.equal(assertExit(await first.done, 3).code, 'PERMIT_LOST');
    await expectExit(colleague, 0, 'start', '--yes');
    await assertAsBefore(lab, earlier);
  });
});

inSystemdLab('a restore', (getLab) => {
  it('goes on while its store hangs', async () => {
    const lab = getLab();
    const earlier = await moveOn(lab);
    const [copy] = (await run('find', [lab.store, '-name', '*record*'])).split('\n');
    rmSync(copy);
    await run('mkfifo', [copy]);

    await expectExit(lab, 0, ...RESTORE).finally(() => rmSync(copy, { force: true }));

    await assertRestored(lab, earlier);
  });

  it('deletes no set-aside data for a set that it did not make', async () => {
    const lab = getLab();
    const file = fileWith(lab, (_, cluster) => (cluster.spec.setAside = { keep: 1, minAge: '0s' }));
    const kept = await setAsideOn(lab.hosts[0]);
    for (const host of lab.hosts) await host.wipe();

    await expectExit(lab, 0, ...RESTORE, '-f', file);

    assert.equal(kept.length, 1);
    assert.deepEqual(await setAsideOn(lab.hosts[0]), kept);
  });

  it('returns the others to service when a host is lost for good, and is then finished without it', async () => {
    const lab = getLab();
    const [first, second, third] = lab.hosts;
    const earlier = await moveOn(lab);
    const command = await restoreUpTo(lab, after('set data aside'), [...RESTORE, '--timeout', 'reconnect=5s']);
    await second.powerOff();

    const { hosts } = assertExit(await command.done, 3);
    assert.match(hosts[1].state, /^unknown/);
    assert.deepEqual(await until(() => lab.dump(first)), earlier.data);

    await expectExit(lab, 0, ...RESTORE, '--without', 'etcd-2');
    await assertRestored(lab, earlier, [first, third]);
    await second.powerOn();
    assert.equal(await second.isEtcdRunning(), false);
    await expectExit(lab, 0, 'member', 'replace', 'etcd-2', '--yes');
    await assertRestored(lab, earlier);
  });

  it('passes 20 times in a row while members start after random delays', async function () {
    this.timeout(900_000);
    const lab = getLab();
    const delay = '[Service]\nExecStartPre=/bin/sh -c "sleep $$(shuf -i 0-2 -n 1).$$(shuf -i 0-9 -n 1)"\n';
    for (const host of lab.hosts) {
      const folder = '/etc/systemd/system/etcd.service.d';
      await host.sh(`mkdir -p ${folder} && cat >${folder}/delay.conf && systemctl daemon-reload`, { input: delay });
    }
    for (let round = 0; round < 20; round++) {
      const earlier = await moveOn(lab);
      await expectExit(lab, 0, ...RESTORE);
      await assertRestored(lab, earlier);
    }
  });
});

inSystemdLab('undo and member replace', (getLab) => {
  it('undo waits out a slow reboot of the host whose copy it is reading', async () => {
    const lab = getLab();
    await lab.fill(60 * 1024 ** 2);
    const filled = await lab.digest();
    await expectExit(lab, 0, ...RESTORE);
    const command = await restoreUpTo(lab, around('take a snapshot of the copy'), ['undo', '--yes']);

    await lab.hosts[0].powerOff();
    await sleep(25_000);
    await lab.hosts[0].powerOn();

    assertExit(await command.done, 0);
    await lab.awaitHealthy();
    assert.deepEqual(await lab.digest(), filled);
    await expectExit(lab, 0, ...RESTORE);
  });

  it('a replacement that fails leaves no learner and no working files, and can be run again', async () => {
    const lab = getLab();
    const [first, second, third] = lab.hosts;
    const earlier = await moveOn(lab);
    await failAt(second, 'after', 'stage the fetched data');

    await expectExit(lab, 3, 'member', 'replace', 'etcd-2', '--yes');

    await assertServes(lab, earlier.data, [first, third]);
    assert.equal(await second.sh(`find ${second.dataDir}.refloat -name new`), '');
    await resetTraps(lab);
    await expectExit(lab, 0, 'member', 'replace', 'etcd-2', '--yes');
    await assertAsBefore(lab, earlier);
  });

  it("undo returns to the cluster's data, and not to that of members that had been left out", async () => {
    const lab = getLab();
    await moveOn(lab);
    await expectExit(lab, 0, ...RESTORE, '--without', 'etcd-1', '--without', 'etcd-2', '--fenced');
    await lab.etcdctl(['put', 'only on', 'the third'], { host: 2 });
    await lab.hosts[2].stopSshd();
    findingOf(await expectExit(lab, 2, 'snapshot', 'save'), 'NO_QUORUM');
    await lab.hosts[2].startSshd();
    await expectExit(lab, 0, ...RESTORE);

    await expectExit(lab, 0, 'undo', '--yes');

    await assertServes(lab, { ...lab.saved, 'only on': 'the third' });
  });
});

const mounts = [
  { from: process.execPath, to: '/opt/node' },
  { from: tools.temporal, to: '/usr/local/bin/temporal' },
  ...['package.json', 'dist', 'temporal', 'node_modules'].map((name) => ({
    from: join(checkout, name),
    to: `/opt/refloat/${name}`,
  })),
];

inSystemdLab(
  'on a member host',
  (getLab) => {
    const CLI = '/opt/node /opt/refloat/dist/starter/cli/main.js';
    const restore = `${CLI} restore -f /root/refloat.yaml --snapshot /root/base.db --yes -o json`;

    it('a restore that would stop its own worker is refused, and one from a shell works', async () => {
      const lab = getLab();
      const [host] = lab.hosts;
      const copy = async (from, to) =>
        host.sh(`base64 -d >${to} && chmod 600 ${to}`, { input: await run('base64', [from]) });
      const file = fileWith(lab, (hosts, cluster) => {
        const keys = { privateKey: { file: '/root/key' }, knownHosts: { file: '/root/known_hosts' } };
        for (const { spec } of hosts) Object.assign(spec.ssh, keys);
        delete cluster.spec.backup;
      });
      await copy(file, '/root/refloat.yaml');
      await copy(lab.privateKey, '/root/key');
      await copy(lab.knownHosts, '/root/known_hosts');
      await copy(join(lab.store, 'main/base.db'), '/root/base.db');
      const earlier = await moveOn(lab);

      const bound = 'systemd-run --quiet --wait --pipe --setenv HOME=/tmp -p BindsTo=etcd.service';
      assert.equal(JSON.parse(await host.sh(`${bound} ${restore} || true`)).code, 'WOULD_STOP_ITSELF');
      await assertAsBefore(lab, earlier);

      assert.equal(JSON.parse(await host.sh(`HOME=/root ${restore}`)).outcome, 'done');
      await assertRestored(lab, earlier);
    });
  },
  { mounts },
);
