import assert from 'node:assert/strict';
import { startRancherLab } from '../lab/index.js';
import { expectExit } from '../support/cluster.js';
import { RESTORE } from '../support/faults.js';
import { inKubernetesLab, markLater, saveMarked } from '../support/kubernetes.js';
import { assertWhole, restoresInOrder } from '../support/rancher-restore.js';

inKubernetesLab(
  'RKE2 on two servers and an agent',
  () => startRancherLab({ distribution: 'rke2', servers: 2, agents: 1 }),
  (lab) => {
    before(() => saveMarked(lab()));

    it("is restored in the order that the hosts' journals show", () => restoresInOrder(lab()));

    it('is restored on a server that has a disk of its own for server/db, which stays mounted @e2e', async () => {
      const [seed] = lab().servers;
      const db = `${seed.rancherDir}/server/db`;
      await seed.killAll();
      await seed.mountDisk(db, 1024 ** 3);
      await seed.start();
      await lab().awaitHealthy();
      await markLater(lab());
      await expectExit(lab(), 0, ...RESTORE);
      assert.equal(await seed.sh(`findmnt --noheadings --output TARGET --target '${db}/etcd'`), `${db}\n`);
      await assertWhole(lab(), ['mark-saved']);
    });
  },
);
