import assert from 'node:assert/strict';
import { writeOutageDuring } from '../bench/writer.js';
import { needsSystemdLab, startSystemdLab } from '../lab/index.js';
import {
  assertAsBefore,
  assertExit,
  assertRestored,
  assertServes,
  expectExit,
  fileWith,
  findingOf,
  moveOn,
  saveBase,
  setAsideOn,
} from '../support/cluster.js';
import * as faults from '../support/faults.js';
import { failAt, stepsRun } from '../support/step-traps.js';

const { RESTORE, restoreUpTo } = faults;
const MIB = 1024 ** 2;

describe('restore on Debian hosts, in hard conditions', function () {
  this.timeout(300_000);
  let lab;
  before(async function () {
    needsSystemdLab(this);
    lab = await startSystemdLab({ spareHosts: 1 });
    await saveBase(lab);
  });
  after(() => lab?.down());

  it("restores with only a jump host's port 22 reachable", async () => {
    const earlier = await moveOn(lab);
    for (const host of lab.hosts) await host.wipe();
    const file = fileWith(lab, (hosts) => {
      for (const { spec } of hosts) spec.ssh.jump = [{ ...spec.ssh, address: lab.spareHosts[0].address }];
    });
    await lab.allowOnlyJump();
    try {
      assert.equal((await expectExit(lab, 2, 'status')).findings[0].code, 'HOST_UNREACHABLE');
      await expectExit(lab, 0, ...RESTORE, '-f', file);
    } finally {
      await lab.allowAll();
    }
    await assertRestored(lab, earlier);
  });

  it('holds every member down through a reboot between setting data aside and moving the new data in', async () => {
    const earlier = await moveOn(lab);
    const command = await restoreUpTo(lab, faults.after('set data aside'));

    for (const host of [lab.hosts[0], lab.hosts[2]]) {
      await host.reboot();
      await host.sh('systemctl start etcd');
      assert.equal(await host.isEtcdRunning(), false);
    }
    await lab.hosts[1].reboot();

    assertExit(await command.done, 0);
    await assertRestored(lab, earlier);
  });

  it('runs a step outside the login, so that it outlives an sshd that kills all it has started', async () => {
    const host = lab.hosts[1];
    const earlier = await moveOn(lab);
    const command = await restoreUpTo(lab, faults.before('move the new data in'));

    await host.sh('systemctl kill --signal KILL ssh user.slice; systemctl restart ssh');
    await host.cutSsh();
    await command.release();

    assertExit(await command.done, 0);
    assert.equal((await stepsRun(host)).filter(({ step }) => step === 'move-the-new-data-in').length, 1);
    await assertRestored(lab, earlier);
  });

  it('verifies the restored members while clients write to them', async () => {
    await moveOn(lab);
    await writeOutageDuring(lab, () => expectExit(lab, 0, ...RESTORE));
    const { writer, ...rest } = await lab.dump();
    assert.ok(writer);
    assert.deepEqual(rest, lab.saved);
  });

  it('refuses an etcd that runs outside its unit, a host with no sudo, and too little disk', async () => {
    const [first, second, third] = lab.hosts;
    const earlier = await moveOn(lab);
    await first.sh('mv /etc/sudoers.d/ops /root/');
    const noSudo = await expectExit(lab, 2, ...RESTORE).finally(() => first.sh('mv /root/ops /etc/sudoers.d/'));
    assert.match(noSudo.code, /^SUDO_/);

    await third.killEtcd();
    await third.mountDisk(third.dataDir, 600 * MIB);
    await third.sh(`fallocate -l 300M ${third.dataDir}/ballast`);
    await third.startEtcd();
    await lab.awaitHealthy();
    await third.sh(
      `fallocate -l $(($(df -Pk ${third.dataDir} | awk 'NR==2 {print $4}') - 90000))K ${third.dataDir}/more`,
    );
    await second.killEtcd();
    await second.sh(`systemd-run --unit by-hand --uid etcd -p EnvironmentFile=/etc/default/etcd \
      --setenv ETCD_DATA_DIR=${second.dataDir} /usr/bin/etcd`);
    await lab.awaitHealthy();
    const file = fileWith(lab, (_, cluster) => (cluster.spec.etcd = { unit: 'etcd.service' }));

    const report = await expectExit(lab, 2, ...RESTORE, '-f', file);

    await second.sh('systemctl stop by-hand');
    await second.startEtcd();
    await third.sh(`rm ${third.dataDir}/ballast ${third.dataDir}/more`);
    assert.equal(findingOf(report, 'OTHER_MANAGER').host, 'etcd-2');
    assert.equal(findingOf(report, 'DISK_TOO_SMALL').host, 'etcd-3');
    await assertAsBefore(lab, earlier);
  });

  it('restores and undoes where the data folder is a mount point', async () => {
    const third = lab.hosts[2];
    const earlier = await moveOn(lab);

    await expectExit(lab, 0, ...RESTORE);
    await assertRestored(lab, earlier);
    assert.ok((await setAsideOn(third)).some((path) => path.startsWith(`${third.dataDir}/.refloat/`)));
    await expectExit(lab, 0, 'undo', '--yes');
    await assertServes(lab, earlier.data);
    await third.sh(`rm -rf ${third.dataDir}/.refloat`);
  });

  it("still rolls back when the journal's disk has filled up", async () => {
    const second = lab.hosts[1];
    const earlier = await moveOn(lab);
    await second.mountDisk(second.stateDir, 32 * MIB);
    await failAt(second, 'after', 'move the new data in');
    const command = await restoreUpTo(lab, faults.after('kill etcd'));

    await second.sh(`cat /dev/zero >${second.stateDir}/ballast; ! echo more >${second.stateDir}/full`);
    await command.release();

    assert.equal(assertExit(await command.done, 1).findings.length, 1);
    await assertAsBefore(lab, earlier);
  });
});
