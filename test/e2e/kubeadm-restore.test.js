import assert from 'node:assert/strict';
import { startKubeadmLab } from '../lab/index.js';
import { assertExit, expectExit, findingOf } from '../support/cluster.js';
import { after, RESTORE, restoreUpTo } from '../support/faults.js';
import { adopt, bringsBackDeletedNamespace } from '../support/kubeadm-restore.js';
import { assertMarks, assertNothingLeft, inKubernetesLab, markLater } from '../support/kubernetes.js';
import { failAt, resetTraps } from '../support/step-traps.js';

const start = () => startKubeadmLab({ controlPlanes: 3, workers: 1 });

inKubernetesLab('a kubeadm cluster of three control-plane hosts and a worker', start, (lab) => {
  const assertServes = async (marks) => {
    await assertMarks(lab(), lab().controlPlanes, marks);
    await assertNothingLeft(lab().hosts);
  };

  it('is adopted, and gets a deleted namespace back: its pod runs, and a held watch lists again', async () => {
    await bringsBackDeletedNamespace(lab(), await adopt(lab()));
  });

  it('goes back to before the restore with undo', async () => {
    await expectExit(lab(), 0, 'undo', '--yes');
    const namespaces = await lab().kubectl(['get', 'namespaces', '-o', 'name']);
    assert.deepEqual([/after-the-snapshot/.test(namespaces), /shop/.test(namespaces)], [true, false]);
  });

  it('puts everything back when a step fails with the data swapped', async () => {
    const marks = await markLater(lab());
    await failAt(lab().controlPlanes[1], 'after', 'move the new data in');
    assert.equal((await expectExit(lab(), 1, ...RESTORE)).code, 'STEP_FAILED');
    await assertServes(marks);
  });

  it('ends in the same result when a host reboots with its data set aside', async () => {
    await markLater(lab());
    const command = await restoreUpTo(lab(), after('set data aside'));
    await lab().controlPlanes[1].reboot();
    await command.release();
    assertExit(await command.done, 0);
    await assertServes(['mark-saved']);
  });

  it('refuses a file that calls it k3s, and an option that is for k3s', async () => {
    const documents = lab().documents();
    documents.at(-1).spec.distribution = 'k3s';
    const report = await expectExit(lab(), 2, ...RESTORE, '-f', lab().writeFile('wrong.yaml', documents));
    assert.match(findingOf(report, 'DISTRIBUTION_MISMATCH').message, /a server of kubeadm, and the file says k3s/);
    assert.equal((await expectExit(lab(), 2, ...RESTORE, '--kill-worker-pods')).code, 'USAGE');
  });

  it('comes back with every member dead and its data gone, taking the tools from the image', async () => {
    await resetTraps(lab());
    for (const host of lab().controlPlanes) {
      await host.sh(
        'systemctl stop kubelet; pkill -KILL -x "etcd|kube-apiserver"; rm -rf /var/lib/etcd /var/lib/refloat/programs',
      );
    }
    assert.equal((await expectExit(lab(), 3, 'status')).health, 'down');
    await expectExit(lab(), 0, ...RESTORE);
    await assertServes(['mark-saved']);
    assert.equal((await expectExit(lab(), 0, 'status')).health, 'healthy');
  });
});
