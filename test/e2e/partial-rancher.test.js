import assert from 'node:assert/strict';
import { startRancherLab } from '../lab/index.js';
import { expectExit } from '../support/cluster.js';
import { partOf } from '../support/inside.js';
import { inKubernetesLab } from '../support/kubernetes.js';
import { base64, decoders, get, PASSWORD } from '../support/shop.js';

inKubernetesLab(
  'restoring part of RKE2',
  () => startRancherLab({ distribution: 'rke2', servers: 1, agents: 0 }),
  (current) => {
    it("finds a deleted Secret in the server's own snapshot, and opens it with the server's keys", async () => {
      const lab = current();
      lab.env.REFLOAT_PROGRAMS = await decoders();
      await lab.kubectl(['create', 'secret', 'generic', 'login', `--from-literal=password=${PASSWORD}`]);
      await lab.hosts[0].sh('rke2 etcd-snapshot save --name own');
      await lab.kubectl(['delete', 'secret', 'login']);
      await expectExit(lab, 0, 'snapshot', 'save');

      const [{ location }] = (await expectExit(lab, 0, 'snapshot', 'list', '--containing', 'secret/default/login'))
        .snapshots;
      const { items } = await expectExit(lab, 0, 'snapshot', 'export', location, '--only', 'kind=secret,name=login');
      assert.match(items[0].encrypted, /aescbc/);
      await expectExit(lab, 0, ...partOf(location, 'kind=secret,name=login'), '--yes');

      assert.equal((await get(lab, 'secret/login')).data.password, base64(PASSWORD));
    });
  },
);
