import assert from 'node:assert/strict';
import { startRancherLab } from '../lab/index.js';
import { expectExit } from '../support/cluster.js';
import { RESTORE } from '../support/faults.js';
import { inKubernetesLab, markLater, saveMarked } from '../support/kubernetes.js';
import { assertWhole, restoresInOrder } from '../support/rancher-restore.js';
import { failAt } from '../support/step-traps.js';

inKubernetesLab(
  'RKE2 on two servers and an agent',
  () => startRancherLab({ distribution: 'rke2', servers: 2, agents: 1 }),
  (lab) => {
    before(() => saveMarked(lab()));

    it('is put back as it was when the cluster reset fails', async () => {
      const marks = await markLater(lab());
      await failAt(lab().servers[0], 'after', 'restore (cluster reset)');
      assert.equal((await expectExit(lab(), 1, ...RESTORE)).code, 'STEP_FAILED');
      await assertWhole(lab(), marks);
    });

    it("is restored in the order that the hosts' journals show", () => restoresInOrder(lab()));
  },
);
