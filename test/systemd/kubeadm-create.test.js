import assert from 'node:assert/strict';
import { startBlankNodesLab } from '../lab/kubeadm/blank.js';
import { APPLY } from '../support/built.js';
import { expectExit } from '../support/cluster.js';
import { inKubernetesLab } from '../support/kubernetes.js';
import { assertNodes, assertNodesTidy, changeFile, nodesOf } from '../support/nodes.js';
import { KUBERNETES_VERSION } from '../lab/tools.js';

inKubernetesLab(
  'a small kubeadm cluster that Refloat builds',
  () => startBlankNodesLab({ workers: 1 }),
  (lab) => {
    it('gets a control plane, a CNI and a worker with its labels, and is then left alone', async () => {
      changeFile(lab(), ({ workers: [group] }) => (group.labels = { 'node-role.kubernetes.io/worker': '' }));
      const { result } = await expectExit(lab(), 0, ...APPLY);

      assert.equal(result.operation, 'create');
      await assertNodes(lab(), lab().hosts, KUBERNETES_VERSION);
      const [, worker] = await nodesOf(lab());
      assert.equal(worker.spec.providerID, 'refloat://main/worker-1');
      assert.equal(worker.metadata.labels['node-role.kubernetes.io/worker'], '');
      await assertNodesTidy(lab());
      assert.equal((await expectExit(lab(), 0, ...APPLY)).result.changed, false);
    });
  },
);
