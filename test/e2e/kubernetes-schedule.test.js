import assert from 'node:assert/strict';
import { startRancherLab } from '../lab/index.js';
import { expectExit } from '../support/cluster.js';
import { inKubernetesLab } from '../support/kubernetes.js';
import { whenUp } from '../support/operator.js';
import { fire, holdTemporal, storedNames, writeBackup } from '../support/schedules.js';

inKubernetesLab(
  'a backup schedule for k3s',
  () => startRancherLab({ distribution: 'k3s', servers: 1 }),
  (lab) => {
    it('is applied once, saves and prunes, as for etcd', async () => {
      writeBackup(lab(), { schedule: '@yearly', keep: { last: 1 } });
      const { client, release } = await holdTemporal(lab());
      await whenUp(lab().spawnRefloat('worker', '-o', 'json'));
      await expectExit(lab(), 0, 'apply', '--yes');
      const again = await expectExit(lab(), 0, 'apply');
      assert.deepEqual([again.result.changed, again.next], [false, []]);

      await fire(client);
      const { result } = await fire(client).finally(release);

      assert.deepEqual([result.kubernetes.distribution, result.pruned.count], ['k3s', 1]);
      assert.deepEqual(storedNames(lab()), [result.name]);
    });
  },
);
