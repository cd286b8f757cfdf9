import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { needsSystemdLab, startKubeadmLab, until } from '../lab/index.js';

const PATIENT = { timeout: 120_000, interval: 500 };

describe('the kubeadm lab', function () {
  this.timeout(300_000);
  let lab;
  const items = async (path, host) => (await lab.api(path, { host })).json.items;

  afterEach(async function () {
    if (this.currentTest.isFailed()) console.error(await lab.logs());
  });

  describe('with three control-plane hosts and a worker', () => {
    before(async function () {
      needsSystemdLab(this);
      lab = await startKubeadmLab({ controlPlanes: 3, workers: 1 });
    });
    after(() => lab?.down());

    it('has etcd nowhere but in its image', async () => {
      for (const host of lab.hosts) {
        assert.equal(await host.sh('find / -xdev -type f -name etcd -o -name "etcd?tl"'), '');
      }
      await lab.workers[0].sh('test ! -e /var/lib/etcd');
    });

    it('brings a rebooted host back with its pods, which the other hosts reach', async () => {
      const [worker] = lab.workers;
      await lab.kubectl(['cordon', '--selector', 'node-role.kubernetes.io/control-plane']);
      await lab.runPod('shop', 'web');
      await Promise.all([lab.controlPlanes[0].reboot(), worker.reboot()]);
      await lab.awaitReady();

      const restarted = async () =>
        (await items('/api/v1/namespaces/shop/pods')).find(
          ({ status: { containerStatuses } }) => containerStatuses[0].restartCount > 0 && containerStatuses[0].ready,
        );
      const { podIP } = (await until(restarted, PATIENT)).status;
      await lab.kubectl(['exec', '-n', 'shop', 'deploy/web', '--', 'busybox', 'httpd', '-p', '8080']);
      await lab.kubectl(['expose', '-n', 'shop', 'deploy/web', '--port', '8080']);
      await lab.controlPlanes[1].sh(`busybox nc -w 2 ${podIP} 8080`);
      const byName = ['busybox', 'nslookup', '-type=a', 'web.shop.svc.cluster.local', '10.96.0.10'];
      await until(() => lab.kubectl(['exec', '-n', 'shop', 'deploy/web', '--', ...byName]), PATIENT);
    });

    it("shows one API server's writes to a watch on another", async () => {
      const watch = lab.spawnKubectl(['get', 'configmaps', '--watch', '-o', 'name'], { host: 'cp-2' });
      await lab.kubectl(['create', 'configmap', 'seen'], { host: 'cp-3' });
      await until(() => watch.output.stdout.includes('configmap/seen'));
      watch.kill();
    });

    it('leaves nothing on the machine', async () => {
      const { root } = lab.hosts[0];
      await lab.down();
      assert.equal(existsSync(lab.dir), false);
      // The next lab may have begun already, but cannot have a cluster yet.
      assert.equal(existsSync(`${root}/etc/kubernetes/admin.conf`), false);
    });
  });

  describe('with external etcd, encryption and short-lived certificates', () => {
    before(async function () {
      needsSystemdLab(this);
      const hosts = { controlPlanes: 2, externalEtcd: 3, spareHosts: 1 };
      lab = await startKubeadmLab({ ...hosts, encryption: true, certificateValidity: '1h' });
    });
    after(() => lab?.down());

    it('keeps Secrets, encrypted, on the etcd hosts', async () => {
      await lab.kubectl(['create', 'secret', 'generic', 'hidden', '--from-literal=word=plain']);
      assert.match(await lab.etcdctl(['get', '/registry/secrets/default/hidden']), /k8s:enc:aescbc:v1:key1:/);
      const { json } = await lab.api('/api/v1/namespaces/default/secrets/hidden', { host: 'cp-2' });
      assert.equal(atob(json.data.word), 'plain');
      for (const host of lab.controlPlanes) await host.sh('test ! -e /etc/kubernetes/manifests/etcd.yaml');
    });

    it('gives every control-plane host certificates that end within the hour', async () => {
      for (const host of lab.controlPlanes) {
        const { validTo } = new X509Certificate(await host.sh('cat /etc/kubernetes/pki/apiserver.crt'));
        assert.ok(Date.parse(validTo) <= Date.now() + 3600_000, validTo);
      }
    });

    it('leaves a spare host out, but able to join', async () => {
      assert.equal((await items('/api/v1/nodes')).length, 2);
      await lab.spareHosts[0].sh(await lab.controlPlanes[0].sh('kubeadm token create --print-join-command'));
      await lab.awaitReady(lab.spareHosts);
    });
  });
});
