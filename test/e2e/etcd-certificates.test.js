import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeOutageDuring } from '../bench/writer.js';
import { makeAuthority } from '../lab/certificates.js';
import { needsSystemdLab, run, startLoopbackLab, startSystemdLab } from '../lab/index.js';
import { installCertificate, resource, withRole } from '../lab/lab.js';
import { assertServes, assertTidy, expectExit, fileWith, headerOf } from '../support/cluster.js';
import {
  certificateIn,
  etcdctlWith,
  fingerprintsOf,
  keyBesideAuthority,
  leaveKeyOn,
  pidsOf,
  presentedAt,
  withSpecCa,
} from '../support/etcd-certificates.js';
import { newestHistory } from '../support/histories.js';
import { failAt, resetTraps } from '../support/step-traps.js';

const RENEW = ['certs', 'renew', '--yes'];
const DAY_MS = 86_400_000;
const modeOf = (path) => fs.statSync(path).mode & 0o777;
const onEach = (lab, work) => Promise.all(lab.hosts.map(work));

async function assertAllRenewed(lab, old) {
  const now = fingerprintsOf(lab);
  for (const [index, host] of lab.hosts.entries()) {
    assert.notEqual(now[index], old[index]);
    for (const url of [host.clientUrl, host.peerUrl]) assert.equal(await presentedAt(lab, url), now[index], url);
  }
}

async function editSettings(host, edit) {
  await host.killEtcd();
  await host.writeEnvFile(edit(fs.readFileSync(host.envFile, 'utf8')));
  await host.startEtcd();
}

function inLab(title, options, define) {
  describe(title, function () {
    this.timeout(120_000);
    const lab = {};
    before(async () => Object.assign(lab, await startLoopbackLab(options)));
    after(() => lab.down?.());
    define(lab);
  });
}

for (const etcd of ['3.4', '3.5']) {
  inLab(`renewing the certificates of etcd ${etcd}`, { tls: true, etcd }, (lab) => {
    it('restarts nothing and stalls no writer', async () => {
      const [pids, old] = [pidsOf(lab), fingerprintsOf(lab)];
      const stall = await writeOutageDuring(lab, () => expectExit(lab, 0, ...RENEW, ...withSpecCa(lab)));
      assert.ok(stall < 1, `writes stalled for ${stall} s, which is as long as an election`);
      assert.deepEqual(pidsOf(lab), pids);
      await assertAllRenewed(lab, old);
      await assertTidy(lab);
    });

    it('warns first, and once they have expired brings running and stopped members back with their data', async () => {
      await lab.put('kept', 'yes');
      const [data, { clusterId }] = [await lab.dump(), await headerOf(lab)];
      const notAfter = new Date(Date.now() + 12_000);
      await onEach(lab, (host) => host.issueCertificate({ notAfter }));
      const [status, check] = await Promise.all([lab.refloat('status'), lab.refloat('certs', 'check')]);
      assert.match(status.stdout, /etcd\.crt on etcd-1 expires in[^]*refloat certs renew/);
      assert.match(check.stdout, /expiring[^]*Run `refloat certs renew`/);

      await sleep(notAfter - Date.now() + 1000);
      const [first, second, third] = lab.hosts;
      await Promise.all([second.killEtcd(), third.killEtcd()]);
      await second.startEtcd();
      await assert.rejects(lab.etcdctl(['get', 'kept', '--command-timeout=1s'], { host: first }));

      const [pids, old] = [pidsOf(lab), fingerprintsOf(lab)];
      leaveKeyOn(lab, third);
      const { result } = await expectExit(lab, 0, ...RENEW);
      assert.deepEqual([result.serving, result.started], [true, ['etcd-3']]);
      assert.deepEqual(pidsOf(lab).slice(0, 2), pids.slice(0, 2));
      await assertServes(lab, data);
      assert.equal((await headerOf(lab)).clusterId, clusterId);
      await assertAllRenewed(lab, old);
      await expectExit(lab, 0, 'certs', 'check');
    });
  });
}

inLab('a renewal that meets trouble', { tls: true }, (lab) => {
  it('changes nothing without the key of the CA, or in a dry run', async () => {
    const old = fingerprintsOf(lab);
    assert.equal((await expectExit(lab, 2, ...RENEW)).code, 'CA_KEY_MISSING');
    leaveKeyOn(lab, lab.hosts[0]);
    const { plan } = await expectExit(lab, 0, 'certs', 'renew', '--dry-run');
    assert.match(plan.warnings.join(), /The CA .* ends in 36\d days/);
    assert.deepEqual(fingerprintsOf(lab), old);
  });

  it('puts the old certificate back where placing fails', async () => {
    const old = fingerprintsOf(lab);
    await resetTraps(lab);
    await onEach(lab, (host) => failAt(host, 'after', 'put the new certificates in place'));
    await expectExit(lab, 1, ...RENEW).finally(() => resetTraps(lab));
    assert.deepEqual(fingerprintsOf(lab), old);
    await assertTidy(lab);
  });

  it('puts it back where etcd runs on another file than its settings name', async () => {
    const host = lab.hosts[1];
    const [settings, copy] = [fs.readFileSync(host.envFile, 'utf8'), join(host.dir, 'pki', 'copy.crt')];
    fs.copyFileSync(host.tls.cert, copy);
    await host.writeEnvFile(settings.replace(/^ETCD_PEER_CERT_FILE=.*/m, `ETCD_PEER_CERT_FILE=${copy}`));
    const old = fs.readFileSync(copy, 'utf8');
    const report = await expectExit(lab, 1, ...RENEW).finally(() => host.writeEnvFile(settings));
    assert.deepEqual([report.code, report.findings[0].host], ['CERTIFICATE_NOT_PRESENTED', host.name]);
    for (const file of [copy, host.tls.cert]) assert.equal(fs.readFileSync(file, 'utf8'), old);
  });

  it("works when the worker's own certificate has expired, and says so", async () => {
    const { cert, key } = await lab.tls.authority.issue('worker', { expired: true });
    const old = fingerprintsOf(lab);
    const file = withSpecCa(lab, { client: { cert: { file: cert }, key: { file: key } } });
    const { result, next } = await expectExit(lab, 0, ...RENEW, ...file);
    assert.equal(result.serving, false);
    assert.match(next.join(), /spec\.client\.cert expired.*refloat credentials/);
    await assertAllRenewed(lab, old);
  });

  it('leaves out a host that is named, and never starts a member that has no data', async () => {
    const [, second, third] = lab.hosts;
    await Promise.all([second.stopSshd(), third.wipe()]);
    const old = fingerprintsOf(lab);
    const { result, next } = await expectExit(lab, 0, ...RENEW, '--without', second.name);
    assert.deepEqual([result.renewed, result.started], [['etcd-3', 'etcd-1'], []]);
    assert.match(next.join(), /member replace etcd-3.*old certificates stay on etcd-2/);
    assert.equal(fingerprintsOf(lab)[1], old[1]);
    assert.equal(await third.isEtcdRunning(), false);

    const { endpoints } = await expectExit(lab, 0, 'credentials', '--out', 'client');
    assert.deepEqual(endpoints.toSorted(), lab.hosts.map(({ clientUrl }) => clientUrl).sort());
  });
});

inLab('the files of a renewal', { hosts: 1, tls: true }, (lab) => {
  it('keep their key, names, owner, mode and links, and stay out of history', async () => {
    const [host] = lab.hosts;
    const at = (name) => join(host.dir, 'pki', name);
    const issued = {
      server: await lab.tls.authority.issue('server', { addresses: [host.address], usages: ['serverAuth'] }),
      'etcdctl-etcd-client': await lab.tls.authority.issue('root', { usages: ['clientAuth'] }),
      'apiserver-etcd-client': await (await makeAuthority({ dir: lab.dir })).issue('stranger'),
    };
    for (const [name, { cert, key }] of Object.entries(issued)) {
      fs.copyFileSync(cert, at(`${name}.crt`));
      fs.copyFileSync(key, at(`${name}.key`));
    }
    // The peer's certificate is a link, to a file that holds the key too.
    const peerKey = fs.readFileSync(host.tls.key, 'utf8');
    fs.writeFileSync(at('peer.pem'), peerKey + fs.readFileSync(host.tls.cert), { mode: 0o600 });
    fs.rmSync(host.tls.cert);
    fs.symlinkSync('peer.pem', host.tls.cert);
    fs.chmodSync(at('server.crt'), 0o640);
    if (process.getuid() === 0) fs.chownSync(at('server.crt'), 4321, 4322);
    await editSettings(
      host,
      (text) => `${text}ETCD_CERT_FILE=${at('server.crt')}\nETCD_KEY_FILE=${at('server.key')}\n`,
    );
    await lab.awaitHealthy();

    const files = ['server.crt', 'peer.pem', 'etcdctl-etcd-client.crt', 'apiserver-etcd-client.crt'].map(at);
    const lasting = (file) => {
      const [{ subject, subjectAltName, keyUsage, publicKey }, { mode, uid, gid }] = [
        certificateIn(file),
        fs.statSync(file),
      ];
      return { subject, subjectAltName, keyUsage, key: publicKey.export({ format: 'jwk' }), mode, uid, gid };
    };
    const serials = () => files.map((file) => certificateIn(file).serialNumber);
    const [before, old] = [files.map(lasting), serials()];
    const { next } = await expectExit(lab, 0, ...RENEW, ...withSpecCa(lab));
    assert.deepEqual(files.map(lasting), before);
    assert.deepEqual(
      serials().map((serial, index) => serial !== old[index]),
      [true, true, true, false],
    );
    assert.match(next.join(), /Not renewed.*apiserver-etcd-client\.crt/);
    assert.ok(fs.lstatSync(host.tls.cert).isSymbolicLink());
    assert.ok(fs.readFileSync(at('peer.pem'), 'utf8').startsWith(peerKey));
    assert.doesNotMatch(JSON.stringify(await newestHistory(lab, { decoded: true })), /-----BEGIN/);
  });
});

inLab('credentials', { hosts: 1, tls: true, auth: true }, (lab) => {
  const issue = (code, folder, ...flags) => expectExit(lab, code, 'credentials', '--out', folder, ...flags);
  before(() => leaveKeyOn(lab, lab.hosts[0]));

  it('are private, and come with a line that works as root', async () => {
    const folder = join(lab.dir, 'new folder', 'client');
    const { code, stdout } = await lab.refloat('credentials', '--out', folder);
    assert.equal(code, 0);
    assert.deepEqual([folder, join(folder, 'client.key')].map(modeOf), [0o700, 0o600]);
    assert.deepEqual(fs.readdirSync(folder), ['ca.crt', 'client.crt', 'client.key']);
    const line = /^etcdctl (.*) endpoint health$/m.exec(stdout)[1];
    assert.match(await run('sh', ['-c', `"$0" ${line} user list`, lab.etcdTools.etcdctl], { env: lab.env }), /root/);
  });

  it('take a name and a lifetime, and replace files only with --force', async () => {
    const given = await issue(0, 'app', '--common-name', 'app', '--lifetime', '2d');
    assert.doesNotMatch(JSON.stringify(given), /BEGIN/);
    assert.ok(Math.abs(Date.parse(given.notAfter) - Date.now() - 2 * DAY_MS) < 60_000);
    await assert.rejects(etcdctlWith(lab, given, 'user', 'list'), /not found|permission denied/);

    assert.equal((await issue(2, 'app')).code, 'FILE_EXISTS');
    assert.equal(certificateIn(given.cert).subject, 'CN=app');
    fs.writeFileSync(join(lab.dir, 'app', 'notes'), 'mine');
    await issue(0, 'app', '--force');
    assert.equal(certificateIn(given.cert).subject, 'CN=root');
    assert.deepEqual(fs.readdirSync(join(lab.dir, 'app')), ['ca.crt', 'client.crt', 'client.key', 'notes']);
    assert.equal((await issue(2, 'app/notes')).code, 'FILE_UNWRITABLE');
    await issue(2, 'other', '--lifetime', '0d');
    await issue(2, 'other', '--common-name', 'x'.repeat(65));
  });

  it("are those of a Cluster's external etcd, which is renewed by its name", async () => {
    const apiServer = resource('Host', { name: 'api', labels: { role: 'api' } }, { address: '127.0.0.1' });
    const spec = { distribution: 'kubeadm', controlPlane: { hostSelector: withRole('api') } };
    const file = (more) => [
      '-f',
      fileWith(lab, (documents) =>
        documents.push(apiServer, resource('Cluster', { name: 'k8s' }, { ...spec, ...more })),
      ),
    ];
    assert.match(JSON.stringify(await issue(2, 'k8s', 'k8s', ...file())), /NOT_SUPPORTED.*refloat kubeconfig/);
    const external = file({ etcdRef: { name: 'main' } });
    assert.deepEqual((await issue(0, 'k8s', ...external)).endpoints, [lab.hosts[0].clientUrl]);
    const old = fingerprintsOf(lab);
    await expectExit(lab, 0, ...RENEW, 'main', ...external);
    await assertAllRenewed(lab, old);
  });

  it('are issued while etcd is down', async () => {
    const [host] = lab.hosts;
    await host.killEtcd();
    fs.rmSync(keyBesideAuthority(host));
    const given = await issue(0, 'down', ...withSpecCa(lab));
    await host.startEtcd();
    await lab.awaitHealthy();
    assert.match(await etcdctlWith(lab, given, 'put', 'a', 'b'), /OK/);
  });

  it('are refused, as a renewal is, once the CA has ended', async () => {
    const [host] = lab.hosts;
    const ended = await makeAuthority({ dir: lab.dir, expired: true });
    await installCertificate(ended, host, join(host.dir, 'pki'));
    fs.copyFileSync(ended.key, keyBesideAuthority(host));
    assert.equal((await issue(2, 'ended')).code, 'CA_EXPIRED');
    assert.equal((await expectExit(lab, 2, ...RENEW)).code, 'CA_EXPIRED');
  });
});

inLab('an etcd with no CA', { hosts: 1 }, (lab) => {
  it('has endpoints alone and nothing to renew, without TLS', async () => {
    const given = await expectExit(lab, 0, 'credentials', '--out', 'plain');
    assert.deepEqual(given, { version: 1, cluster: 'main', endpoints: [lab.hosts[0].clientUrl] });
    assert.ok(!fs.existsSync(join(lab.dir, 'plain')));
    assert.match((await expectExit(lab, 0, ...RENEW)).summary, /uses no TLS/);
  });

  it('gives what to trust and is not renewed, with auto-tls', async () => {
    const [host] = lab.hosts;
    await editSettings(
      host,
      (text) => `${text.replaceAll('CLIENT_URLS="http:', 'CLIENT_URLS="https:')}ETCD_AUTO_TLS=true\n`,
    );
    assert.match(JSON.stringify(await expectExit(lab, 2, ...RENEW)), /NOT_SUPPORTED.*auto-tls/);
    const given = await expectExit(lab, 0, 'credentials', '--out', 'auto');
    assert.deepEqual(fs.readdirSync(join(lab.dir, 'auto')), ['ca.crt']);
    assert.match(await etcdctlWith(lab, given, 'put', 'a', 'b'), /OK/);
  });
});

describe('expired certificates under systemd', function () {
  this.timeout(120_000);
  let lab;
  before(async function () {
    needsSystemdLab(this);
    lab = await startSystemdLab({ tls: true });
  });
  after(() => lab?.down());

  it("are renewed through sudo, for units that still wait for a quorum, and stay etcd's own", async () => {
    await lab.put('kept', 'yes');
    await onEach(lab, (host) => host.issueCertificate({ expired: true }));
    await onEach(lab, (host) => host.killEtcd());
    await Promise.all(lab.hosts.slice(0, 2).map((host) => host.startEtcd()));

    const { result } = await expectExit(lab, 0, ...RENEW, ...withSpecCa(lab));
    assert.deepEqual([result.serving, result.started], [true, ['etcd-3']]);
    await assertServes(lab, { kept: 'yes' });
    await assertTidy(lab);
    for (const host of lab.hosts) assert.equal(await host.sh(`stat -c '%U %a' ${host.tls.cert}`), 'etcd 600\n');
  });
});
