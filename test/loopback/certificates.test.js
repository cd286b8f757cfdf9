import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { startLoopbackLab } from '../lab/index.js';
import { expectExit } from '../support/cluster.js';
import { etcdctlWith, fingerprintsOf, leaveKeyOn, pidsOf, presentedAt } from '../support/etcd-certificates.js';

describe("an EtcdCluster's certificates", function () {
  this.timeout(60_000);
  let lab;
  before(async () => (lab = await startLoopbackLab({ hosts: 1, tls: true })));
  after(() => lab?.down());

  it('give no kubeconfig, and no credentials without the key of the CA', async () => {
    assert.equal((await expectExit(lab, 2, 'kubeconfig')).code, 'NOT_SUPPORTED');
    assert.equal((await expectExit(lab, 2, 'credentials', '--out', 'client')).code, 'CA_KEY_MISSING');
    assert.ok(!existsSync(join(lab.dir, 'client')));
  });

  it('are renewed with no restart, and a new client is let in', async () => {
    const [host] = lab.hosts;
    const [pids, [old]] = [pidsOf(lab), fingerprintsOf(lab)];
    leaveKeyOn(lab, host);
    await expectExit(lab, 0, 'certs', 'renew', '--yes');
    assert.notEqual(await presentedAt(lab, host.clientUrl), old);
    assert.deepEqual(pidsOf(lab), pids);

    const credentials = await expectExit(lab, 0, 'credentials', '--out', 'client');
    assert.match(await etcdctlWith(lab, credentials, 'put', 'a', 'b'), /OK/);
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
    assert.match(expired.stdout, /expired .* ago .* etcd-1[^]*Run `refloat certs renew`/);

    await host.stopSshd();
    const blind = await lab.refloat('certs', 'check', '-o', 'json');
    assert.deepEqual([blind.code, blind.json.findings[0].code], [1, 'HOST_UNREACHABLE']);
  });
});
