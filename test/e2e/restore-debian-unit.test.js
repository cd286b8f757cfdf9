import { needsSystemdLab, startSystemdLab } from '../lab/index.js';
import { assertRestored, expectExit, moveOn, saveBase } from '../support/cluster.js';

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
});
