import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'node:tls';
import { needsSystemdLab, startKubeadmLab, startRancherLab, until } from '../lab/index.js';
import { start } from '../lab/run.js';
import { ensureKubernetes, KUBERNETES_VERSION } from '../lab/tools.js';
import { kubeletPem, redateAuthority, redateControlPlane, redateKubelet } from '../support/kubeadm-certificates.js';

const DAY = 86_400;
const daysLeft = (validTo) => (Date.parse(validTo) - Date.now()) / 1000 / DAY;

describe('certificates', function () {
  this.timeout(600_000);
  let lab;

  async function refloat(code, ...args) {
    const result = await lab.refloat(...args);
    assert.equal(result.code, code, result.stderr + result.stdout);
    return result;
  }
  const renew = async (code = 0, ...flags) =>
    (await refloat(code, 'certs', 'renew', ...flags, '--yes', '--timeout', 'start=3m', '-o', 'json')).json;
  const standings = async (code, ...flags) =>
    (await refloat(code, 'certs', 'check', ...flags, '-o', 'json')).json.hosts.flatMap(({ host, certificates }) =>
      certificates.map((one) => ({ ...one, host })),
    );

  async function kubectlWith(file, ...args) {
    const { kubectl } = await ensureKubernetes(KUBERNETES_VERSION);
    const { HOME, PATH } = lab.env;
    const { done } = start(kubectl, [`--kubeconfig=${file}`, '--request-timeout=20s', ...args], {
      env: { HOME, PATH },
    });
    const { code, stdout, stderr } = await done;
    assert.equal(code, 0, stderr);
    return stdout.trim();
  }

  async function assertDataKept(...flags) {
    const file = join(lab.dir, 'admin.kubeconfig');
    await refloat(0, 'kubeconfig', '--out', file, '--force', ...flags);
    assert.equal(
      await kubectlWith(file, '--context=main', 'get', 'configmap', 'precious', '-o', 'jsonpath={.data.a}'),
      'b',
    );
  }

  /** The end of the certificate that a running program presents. */
  function presentedBy({ address }, port) {
    return new Promise((resolve, reject) => {
      const socket = connect({ host: address, port, rejectUnauthorized: false }, () => {
        resolve(socket.getPeerCertificate().valid_to);
        socket.destroy();
      }).on('error', reject);
    });
  }

  /** Runs `work`, and gives the longest time for which `probe` did not succeed on any of the hosts. */
  async function longestSilence(hosts, probe, work) {
    let [last, longest, going] = [Date.now(), 0, true];
    const watchers = hosts.map(async (host) => {
      for (; going; await sleep(300)) {
        if (!(await probe(host).catch(() => false))) continue;
        longest = Math.max(longest, Date.now() - last);
        last = Date.now();
      }
    });
    await work().finally(() => (going = false));
    const ending = Date.now() - last;
    await Promise.all(watchers);
    return Math.max(longest, ending);
  }

  afterEach(async function () {
    if (this.currentTest.isFailed()) console.error(await lab.logs());
  });

  describe('of kubeadm', () => {
    const PKI = '/etc/kubernetes/pki';
    const digests = () =>
      Promise.all(
        lab.controlPlanes.map((host) => host.sh(`sha256sum ${PKI}/*.* ${PKI}/etcd/* /etc/kubernetes/*.conf`)),
      );
    const kubeletDays = (host) => daysLeft(new X509Certificate(readFileSync(kubeletPem(host))).validTo);
    function expireAll() {
      for (const host of lab.controlPlanes) redateControlPlane(lab, host, -60);
      for (const host of lab.hosts) redateKubelet(lab, host, -60);
    }

    before(async function () {
      needsSystemdLab(this);
      lab = await startKubeadmLab({ controlPlanes: 3, workers: 1 });
      await lab.kubectl(['create', 'configmap', 'precious', '--from-literal=a=b']);
    });
    after(() => lab?.down());

    it('gives a private kubeconfig that kubectl takes, and overwrites none unasked', async () => {
      const file = join(lab.dir, 'admin.kubeconfig');
      writeFileSync(file, 'mine', { mode: 0o644 });
      assert.match((await refloat(2, 'kubeconfig', '--out', file)).stderr, /FILE_EXISTS/);
      assert.equal(readFileSync(file, 'utf8'), 'mine');
      await assertDataKept();
      assert.equal(statSync(file).mode & 0o777, 0o600);
    });

    it('refuses an external CA and an expired one, with nothing changed', async () => {
      const [, second, third] = lab.controlPlanes;
      const before = await digests();
      await second.sh(`mv ${PKI}/ca.key /root/`);
      await third.sh(`cp ${PKI}/ca.crt /root/`);
      redateAuthority(lab, third, -60);
      const { findings } = await renew(2).finally(async () => {
        await second.sh(`mv /root/ca.key ${PKI}/`);
        await third.sh(`cp /root/ca.crt ${PKI}/`);
      });
      assert.deepEqual(
        findings.map(({ host, code }) => `${host} ${code}`),
        ['cp-2 CA_EXTERNAL', 'cp-3 CA_EXPIRED'],
      );
      assert.deepEqual(await digests(), before);
    });

    it('warns first, and renews before expiry with the API taking writes throughout', async () => {
      for (const host of lab.controlPlanes) redateControlPlane(lab, host, 5 * DAY);
      assert.match((await refloat(0, 'status')).stdout, /expires in 4 days\. Run `refloat certs renew`/);
      assert.match(
        (await refloat(1, 'certs', 'check')).stdout,
        /expiring +in 4 days +\S+admin\.conf +cp-1, cp-2, cp-3/,
      );
      await refloat(0, 'certs', 'check', '--within', '2d');

      const pids = () => Promise.all(lab.controlPlanes.map((host) => host.sh("pgrep '^(etcd|kube-(api|con|sch))'")));
      const before = await pids();
      async function write(host) {
        const options = { host, method: 'PATCH', body: { data: { at: `${Date.now()}` } }, timeout: 2000 };
        return (await lab.api('/api/v1/namespaces/default/configmaps/precious', options)).status === 200;
      }
      const silence = await longestSilence(lab.controlPlanes, write, async () => {
        assert.deepEqual((await renew()).plan.warnings, []);
      });
      assert.ok(silence < 5000, `no write for ${silence} ms`);
      for (const [index, now] of (await pids()).entries()) {
        assert.deepEqual(
          now.match(/\d+/g).filter((pid) => before[index].split(/\s/).includes(pid)),
          [],
        );
      }
      await refloat(0, 'certs', 'check', '--within', '300d');
    });

    it('puts the old files back when renewing fails', async () => {
      const before = await digests();
      const shim = '#!/bin/sh\\n/usr/bin/kubeadm "$@" || exit\\n[ "$1" != certs ]\\n';
      const onAll = (script) => Promise.all(lab.controlPlanes.map((host) => host.sh(script)));
      await onAll(`printf '${shim}' >/usr/local/bin/kubeadm && chmod +x /usr/local/bin/kubeadm`);
      const { code } = await renew(1).finally(() => onAll('rm /usr/local/bin/kubeadm'));
      assert.equal(code, 'STEP_FAILED');
      assert.deepEqual(await digests(), before);
    });

    it('renews after expiry has stopped the cluster and its kubelets, and keeps the data', async () => {
      expireAll();
      await Promise.all(lab.hosts.map((host) => host.reboot()));
      const expired = (await standings(1)).filter(({ standing }) => standing === 'expired');
      assert.equal(expired.filter(({ kind }) => kind === 'kubelet-client').length, 4);
      assert.match((await refloat(0, 'kubeconfig')).stderr, /its certificate expired/);

      const began = Date.now();
      const report = await renew();
      assert.deepEqual(
        report.result.workers.map(({ state }) => state),
        ['restarted'],
      );
      await refloat(0, 'certs', 'check', '--within', '300d');
      await assertDataKept('--server', lab.controlPlanes[2].address);
      for (const host of lab.hosts) {
        assert.equal(statSync(kubeletPem(host)).mode & 0o777, 0o600);
        assert.equal(
          await host.sh('grep -rl "PRIVATE KEY-" /var/lib/refloat/journal /var/lib/refloat/private || true'),
          '',
        );
        const lease = `/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${host.name}`;
        const isRenewed = async () => Date.parse((await lab.api(lease)).json.spec.renewTime) > began;
        await until(isRenewed, { timeout: 60_000, interval: 500, what: `the kubelet of ${host.name} to be heard` });
      }
    });

    it('leaves a kubelet able to rotate its own certificate', async () => {
      const [worker] = lab.workers;
      redateKubelet(lab, worker, 600);
      await worker.sh('systemctl restart kubelet');
      await until(() => kubeletDays(worker) > 300, { timeout: 90_000, interval: 500, what: 'the kubelet to rotate' });
    });

    it('renews the files of members that have no data, and starts none of them', async () => {
      await refloat(0, 'snapshot', 'save');
      expireAll();
      for (const host of lab.controlPlanes) await host.sh('mv /var/lib/etcd/member /root/member');
      await Promise.all([...lab.controlPlanes.map((host) => host.reboot()), lab.workers[0].powerOff()]);

      const { result, next } = await renew();
      assert.deepEqual([result.serving, result.renewed.length, result.workers[0].state], [false, 3, 'failed']);
      assert.match(next.join('\n'), /refloat restore --snapshot latest/);
      await refloat(0, 'certs', 'check');
      for (const host of lab.controlPlanes) {
        await host.sh('systemctl start kubelet; ! systemctl is-active kubelet && test ! -e /var/lib/etcd/member');
      }
      await refloat(0, 'restore', '--snapshot', 'latest', '--without', 'worker-1', '--yes', '--timeout', 'start=3m');
      await assertDataKept();
    });
  });

  describe('of kubeadm with an external etcd', () => {
    before(async function () {
      needsSystemdLab(this);
      lab = await startKubeadmLab({ workers: 1, externalEtcd: 1 });
      await lab.kubectl(['create', 'configmap', 'precious', '--from-literal=a=b']);
    });
    after(() => lab?.down());

    it("says what it leaves to etcd's CA, and renews all of the kubelets' when asked", async () => {
      const [worker] = lab.workers;
      const kubeletConf = `${worker.root}/etc/kubernetes/kubelet.conf`;
      const linked = readFileSync(kubeletConf, 'utf8');
      const embedded = `$1-data: ${btoa(readFileSync(kubeletPem(worker), 'utf8'))}`;
      writeFileSync(kubeletConf, linked.replace(/(client-\w+): .*/g, embedded));
      const before = await standings(0, '--within', '1h');

      const { plan } = await renew(0, '--within', '400d');
      assert.match(plan.warnings.join('\n'), /API is down[^]*etcd is external.*apiserver-etcd-client\.crt/);
      assert.equal(readFileSync(kubeletConf, 'utf8'), linked);
      await until(() => worker.sh('ls /var/lib/kubelet/pki/kubelet.crt'), { what: 'a new serving certificate' });
      const after = await standings(0, '--within', '1h');
      assert.equal(after.filter(({ kind, renewable }) => kind === 'kubelet-serving' && renewable).length, 2);
      for (const { host, file, notAfter, renewable } of before) {
        const now = after.find((one) => one.host === host && one.file === file);
        assert.equal(now.notAfter !== notAfter, renewable, `${file} on ${host}`);
      }
      await assertDataKept();
    });
  });

  for (const [distribution, dataDir] of [
    ['rke2', '/srv/rke2 data'],
    ['k3s', undefined],
  ]) {
    describe(`of ${distribution}`, () => {
      before(async function () {
        needsSystemdLab(this);
        lab = await startRancherLab({ distribution, dataDir, agents: 1 });
        await lab.kubectl(['create', 'configmap', 'precious', '--from-literal=a=b']);
      });
      after(() => lab?.down());

      it('warns first, and renews before expiry with the API serving throughout', async () => {
        // Too far off for a mere restart to replace them.
        for (const host of lab.hosts) await host.expireCertificates({ inSeconds: 200 * DAY });
        await refloat(1, 'certs', 'check', '--within', '300d');
        await lab.servers[0].expireCertificates({ inSeconds: 5 * DAY });
        assert.match((await refloat(0, 'status')).stdout, /expires in 4 days\. Run `refloat certs renew`/);

        const read = (host) =>
          lab.kubectl(['get', '--request-timeout=2s', '--raw', '/api/v1/namespaces/default'], { host });
        const silence = await longestSilence(lab.servers, read, async () => {
          assert.deepEqual((await renew()).plan.warnings, []);
        });
        assert.ok(silence < 5000, `no answer for ${silence} ms`);
        await refloat(0, 'certs', 'check', '--within', '300d');
      });

      it('renews after expiry with every server stopped, and keeps the data', async () => {
        await Promise.all(lab.servers.map((host) => host.killAll()));
        for (const host of lab.hosts) await host.expireCertificates();
        const leaves = (await standings(1)).filter(({ kind }) => kind !== 'authority');
        assert.deepEqual(new Set(leaves.map(({ standing }) => standing)), new Set(['expired']));

        await renew();
        await refloat(0, 'certs', 'check', '--within', '300d');
        for (const host of lab.servers) assert.ok(daysLeft(await presentedBy(host, 6443)) > 300);
        await assertDataKept();
        await lab.awaitHealthy();
      });
    });
  }
});
