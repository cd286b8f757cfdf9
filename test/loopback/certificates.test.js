import assert from 'node:assert/strict';
import { startLoopbackLab } from '../lab/index.js';

describe("an EtcdCluster's certificates", function () {
  this.timeout(60_000);
  let lab;
  before(async () => (lab = await startLoopbackLab({ hosts: 1, tls: true })));
  after(() => lab?.down());

  it('are not renewed, and give no kubeconfig', async () => {
    for (const command of [['certs', 'renew', '--yes'], ['kubeconfig']]) {
      const { code, json } = await lab.refloat(...command, '-o', 'json');
      assert.deepEqual([code, json.code], [2, 'NOT_SUPPORTED']);
    }
  });

  it('are checked while etcd is down, until the host is out of reach', async () => {
    const [host] = lab.hosts;
    await host.killEtcd();
    const fine = await lab.refloat('certs', 'check', '--within', '1h', '-o', 'json');
    assert.equal(fine.code, 0, fine.stdout);
    assert.deepEqual(new Set(fine.json.hosts[0].certificates.map(({ kind }) => kind)), new Set(['authority', 'leaf']));

    await host.issueCertificate({ expired: true });
    const expired = await lab.refloat('certs', 'check');
    assert.equal(expired.code, 1);
    assert.match(expired.stdout, /expired .* ago .* etcd-1[^]*Refloat does not renew/);

    await host.stopSshd();
    const blind = await lab.refloat('certs', 'check', '-o', 'json');
    assert.deepEqual([blind.code, blind.json.findings[0].code], [1, 'HOST_UNREACHABLE']);
  });
});
