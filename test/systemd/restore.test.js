import assert from 'node:assert/strict';
import { needsSystemdLab, startSystemdLab } from '../lab/index.js';
import { assertExit, assertRestored, expectExit, moveOn, saveBase } from '../support/cluster.js';
import * as faults from '../support/faults.js';

const { restoreUpTo } = faults;

describe("restore on hosts that run Debian's own etcd.service", function () {
  this.timeout(300_000);
  let lab;
  before(async function () {
    needsSystemdLab(this);
    lab = await startSystemdLab();
    await saveBase(lab);
  });
  after(() => lab?.down());

  it('brings back a cluster that lost all its data, which still comes up after a reboot', async () => {
    const earlier = await moveOn(lab);
    for (const host of lab.hosts) await host.wipe();

    await expectExit(lab, 0, 'restore', '--snapshot', 'latest', '--yes');

    await assertRestored(lab, earlier);
    await Promise.all(lab.hosts.map((host) => host.reboot()));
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
});
