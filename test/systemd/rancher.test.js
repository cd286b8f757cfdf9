import { startRancherLab } from '../lab/index.js';
import { inKubernetesLab, saveMarked } from '../support/kubernetes.js';
import { restoresInOrder } from '../support/rancher-restore.js';

inKubernetesLab(
  'RKE2 on two servers and an agent',
  () => startRancherLab({ distribution: 'rke2', servers: 2, agents: 1 }),
  (lab) => {
    before(() => saveMarked(lab()));

    it("is restored in the order that the hosts' journals show", () => restoresInOrder(lab()));
  },
);
