import { startKubeadmLab } from '../lab/index.js';
import { adopt, bringsBackDeletedNamespace } from '../support/kubeadm-restore.js';
import { inKubernetesLab } from '../support/kubernetes.js';

inKubernetesLab('a kubeadm cluster of one host', startKubeadmLab, (lab) => {
  it('is adopted, and gets a deleted namespace back: its pod runs, and a held watch lists again', async () => {
    await bringsBackDeletedNamespace(lab(), await adopt(lab()));
  });
});
