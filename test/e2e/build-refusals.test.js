import assert from 'node:assert/strict';
import { createReadStream, existsSync } from 'node:fs';
import { appendFile, cp } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { archiveOf } from '../lab/artifacts.js';
import { makeAuthority } from '../lab/certificates.js';
import { raiseAlarm } from '../lab/etcd-data.js';
import { until } from '../lab/index.js';
import { APPLY, assertClean, assertWhole, create, onBlankHosts, pidsOf, runningHosts } from '../support/built.js';
import { asColleague, expectExit, fileWith, findingOf } from '../support/cluster.js';

/** Applies a variant of the file, and gives the finding that refuses it. No process may have come or gone. */
async function refused(lab, code, spec, ...flags) {
  const before = await pidsOf(lab.hosts);
  const file = fileWith(lab, (_, cluster) => Object.assign(cluster.spec, spec));
  const finding = findingOf(await expectExit(lab, 2, ...APPLY, '-f', file, ...flags), code);
  assert.deepEqual(await pidsOf(lab.hosts), before);
  return finding;
}

onBlankHosts('creating a cluster', { hosts: 3 }, (lab) => {
  before(() => lab().describe({ version: lab().newer, replicas: 3 }));

  it('is refused an even or zero count, and a flag that Refloat owns, by file and line', async () => {
    for (const spec of [{ replicas: 2 }, { replicas: 0 }, { extraArgs: { 'data-dir': '/x' } }]) {
      assert.match((await refused(lab(), 'FIELD_INVALID', spec)).message, /variant\.yaml:\d+/);
    }
  });

  it('is refused with too few hosts', async () => {
    assert.match((await refused(lab(), 'TOO_FEW_HOSTS', { replicas: 5 })).message, /is 5, and 3 Hosts/);
  });

  it('is refused a version that the folder lacks, and a bad checksum', async () => {
    await refused(lab(), 'ARTIFACT_MISSING', { version: '3.5.99' });
    const path = join(lab().dir, 'damaged');
    await cp(lab().artifacts, path, { recursive: true });
    await appendFile(join(path, archiveOf(lab().newer)), 'x');
    assert.match((await refused(lab(), 'CHECKSUM_MISMATCH', { artifacts: { path: './damaged' } })).message, /damaged/);
  });

  it('is refused a flag that etcd does not know, or a value that it cannot read', async () => {
    assert.match(
      (await refused(lab(), 'ARGUMENT_REFUSED', { extraArgs: { 'quota-bytes': '1' } })).message,
      /--quota-bytes/,
    );
    await refused(lab(), 'ARGUMENT_REFUSED', { extraArgs: { 'quota-backend-bytes': '8GiB' } });
    await assertClean(lab());
  });

  it('is refused a busy port', async () => {
    const host = lab().hosts[1];
    await host.sh('systemd-run --unit squatter systemd-socket-activate --listen 2380 cat');
    await until(() => host.sh('ss -ltn | grep :2380'));
    const finding = await refused(lab(), 'PORT_IN_USE', {}).finally(() => host.sh('systemctl stop squatter'));
    assert.deepEqual([finding.host, /2380/.test(finding.message)], [host.name, true]);
  });

  it("is refused a host with another cluster's data: running, stopped, or with no unit that uses it", async () => {
    const host = lab().hosts[2];
    await host.sh('systemctl start etcd');
    assert.equal((await refused(lab(), 'FOREIGN_DATA', {})).host, host.name);
    await host.sh('systemctl stop etcd');
    assert.equal((await refused(lab(), 'FOREIGN_DATA', {})).host, host.name);
    await host.sh('mv /var/lib/etcd/default/member /var/lib/etcd/member');
    assert.equal((await refused(lab(), 'FOREIGN_DATA', {})).host, host.name);
    await host.sh('rm -r /var/lib/etcd/member');
  });

  it('is refused while a host, which might hold the cluster, does not answer', async () => {
    const host = lab().hosts[0];
    await host.stopSshd();
    await refused(lab(), 'HOST_UNREACHABLE', { replicas: 1 }).finally(host.startSshd);
    await refused(lab(), 'CLUSTER_EXISTED', { replicas: 1 }, '--without', host.name);
  });

  it('is rolled back when etcd does not start, with its log, and can then be tried again', async () => {
    const file = fileWith(lab(), (_, cluster) => (cluster.spec.extraArgs = { 'auto-compaction-mode': 'often' }));
    const report = await expectExit(lab(), 1, ...APPLY, '-f', file);
    assert.match(findingOf(report, 'MEMBER_STOPPED').log.join(), /often/);
    assert.deepEqual(await runningHosts(lab()), []);
    await assertClean(lab());
  });

  it("takes the user's CA, and programs from a URL, which it fetches once", async () => {
    const authority = await makeAuthority({ dir: join(lab().dir, 'own-ca') });
    const asked = [];
    const server = createServer((request, response) => {
      const file = join(lab().artifacts, request.url.replace('/mirror/', ''));
      asked.push(request.url);
      return existsSync(file) ? createReadStream(file).pipe(response) : response.writeHead(404).end();
    });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const artifacts = { url: `http://127.0.0.1:${server.address().port}/mirror/` };
    const ca = { cert: { file: authority.cert }, key: { file: authority.key } };
    await create(lab(), { artifacts, ca }).finally(() => server.close());

    assert.equal(asked.filter((url) => url.endsWith('.tar.gz')).length, 1);
    const own = await authority.issue('mine', { usages: ['clientAuth'] });
    Object.assign(lab().etcdctlEnv, { ETCDCTL_CACERT: authority.cert, ETCDCTL_CERT: own.cert, ETCDCTL_KEY: own.key });
    await assertWhole(lab(), 3, lab().newer);
    assert.equal(await lab().hosts[0].sh('ls /etc/etcd/pki/ca.key 2>/dev/null || true'), '');
  });

  it('is then refused a downgrade, a skipped minor, another CA, and --recreate', async () => {
    await refused(lab(), 'VERSION_DOWNGRADE', { version: lab().older });
    await refused(lab(), 'VERSION_SKIPPED', { version: '3.7.0' });
    await refused(lab(), 'VERSION_TOO_OLD', { version: '3.6.14' });
    const other = await makeAuthority({ dir: join(lab().dir, 'other-ca') });
    await refused(lab(), 'CA_UNUSABLE', { ca: { cert: { file: other.cert }, key: { file: other.key } } });
    await refused(lab(), 'CLUSTER_HAS_DATA', {}, '--recreate');
    await refused(lab(), 'ARGUMENT_REFUSED', { extraArgs: { 'no-such-flag': 'true' } });
  });

  it('refuses a plan whose cluster changed before it was approved', async () => {
    const file = fileWith(lab(), (_, cluster) => (cluster.spec.extraArgs = { 'snapshot-count': '5000' }));
    const waiting = asColleague(lab(), 'slow');
    const { operation } = await expectExit(waiting, 0, 'apply', '--detach', '-f', file);
    await until(async () => (await expectExit(waiting, 0, 'ops', 'show', operation)).waitingFor === 'approval');
    await expectExit(lab(), 0, ...APPLY, '-f', file);
    await expectExit(waiting, 0, 'ops', 'approve');
    findingOf(await expectExit(waiting, 2, 'ops', 'watch', operation), 'PLAN_STALE');
  });

  it('is not said to be deleted while a member whose program is gone still runs', async () => {
    const host = lab().hosts[1];
    await host.sh('mv /usr/local/bin/etcd /root/');
    findingOf(await expectExit(lab(), 2, 'delete', '--yes'), 'ETCD_PROGRAM_MISSING');
    await host.sh('mv /root/etcd /usr/local/bin/');
  });

  it('is not deleted under the alarm CORRUPT until told to go without the last snapshot', async () => {
    await raiseAlarm(lab(), 'Corrupt');

    assert.match(findingOf(await expectExit(lab(), 2, 'delete', '--yes'), 'ALARM_CORRUPT').remedy, /--no-snapshot/);
    await expectExit(lab(), 0, 'delete', '--no-snapshot', '--dry-run');
  });

  it('never creates again a cluster that has existed, even when only the store remembers it', async () => {
    for (const host of lab().hosts) await host.wipe();
    await refused(lab(), 'CLUSTER_EXISTED', {});
    for (const host of lab().hosts) await host.sh(`rm -r ${host.stateDir}`);
    await refused(asColleague(lab(), 'fresh'), 'CLUSTER_EXISTED', {});
  });
});
