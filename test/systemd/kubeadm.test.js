import { startKubeadmLab } from '../lab/index.js';
import { HOSTED_PATH } from '../support/hosted-path.js';
import { startHosting } from '../support/hosted.js';
import { adopt, bringsBackDeletedNamespace } from '../support/kubeadm-restore.js';
import { inKubernetesLab } from '../support/kubernetes.js';

inKubernetesLab('a kubeadm cluster of one host', startKubeadmLab, (lab) => {
  it('is adopted, and gets a deleted namespace back: its pod runs, and a held watch lists again', async () => {
    await bringsBackDeletedNamespace(lab(), await adopt(lab()));
  });

  it('hosts a control plane that gets a plugin, is restored from a snapshot, and leaves nothing when deleted', async () => {
    const hosting = await startHosting(lab());
    try {
      for (const step of Object.values(HOSTED_PATH)) await step(hosting);
    } finally {
      await hosting.rig.down();
    }
  });
});
