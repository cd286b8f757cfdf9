import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { startIpmi, startRedfish } from '../lab/bmc/index.js';
import { startLoopbackLab } from '../lab/index.js';
import { needsPackages } from '../lab/tools.js';
import { expectExit, fileWith } from '../support/cluster.js';
import { killRunner } from '../support/faults.js';

const errorsOf = ({ findings }) =>
  findings.filter(({ severity }) => severity === 'error').map(({ host = '-', code }) => `${host} ${code}`);

describe('refloat hardware check', function () {
  this.timeout(90_000);
  let lab, ipmi, redfish;
  before(async function () {
    await needsPackages(this, 'ipmi');
    [ipmi, redfish] = [await startIpmi(), await startRedfish()];
    lab = await startLoopbackLab();
  });
  after(() => Promise.all([lab?.down(), ipmi?.stop(), redfish?.stop()]));

  it('passes a running cluster with BMCs of both kinds, times its disks, and leaves nothing behind', async () => {
    const file = fileWith(lab, ([first, second], { spec }) => {
      [first.spec.bmc, second.spec.bmc] = [ipmi.spec, redfish.spec];
      spec.hardware = { maxFdatasync: '0ms' };
    });
    const report = await expectExit(lab, 0, 'hardware', 'check', '-f', file);

    assert.equal(report.code, 'OK');
    assert.deepEqual(
      [...new Set(report.findings.map(({ code }) => code))].filter((code) => code !== 'MACHINE_ID_REPEATED'),
      ['DISK_SLOW'],
    );
    const slow = report.findings.filter(({ code }) => code === 'DISK_SLOW');
    lab.hosts.forEach((host, index) => {
      assert.ok(slow[index].remedy.includes(host.dataDir), slow[index].remedy);
      assert.deepEqual(readdirSync(host.dataDir), ['member']);
      assert.ok(!readdirSync(host.dir).includes('state'));
    });
    assert.deepEqual([ipmi.actions(), redfish.actions()], [[], []]);
  });

  it('is resumed after the death of its runner, though its file has no cluster', async () => {
    const silent = createServer().listen(0, '127.0.0.1');
    await once(silent, 'listening');
    const [host] = lab.documents();
    Object.assign(host.spec, { address: '127.0.0.1', ssh: { ...host.spec.ssh, port: silent.address().port } });
    const connected = once(silent, 'connection');
    const file = lab.writeFile('silent.yaml', [host]);
    const command = lab.spawnRefloat('hardware', 'check', '-f', file, '--timeout', 'heartbeat=3s', '-o', 'json');
    const [socket] = await connected.finally(() => silent.close());
    await killRunner(lab, command).finally(() => socket.destroy());

    assert.deepEqual(errorsOf(await expectExit(lab, 2, 'ops', 'resume')), ['etcd-1 HOST_UNREACHABLE']);
  });

  it('reports every fault of a list of Hosts at once, as a table', async () => {
    const hosts = lab.documents().slice(0, -1);
    Object.assign(hosts[0].spec, { mac: '0A-00-00-00-00-01', bmc: { ...ipmi.spec, password: { env: 'WRONG' } } });
    Object.assign(hosts[1].spec, {
      mac: '0a00.0000.0001',
      disk: '/dev/sdzz',
      bmc: { ...redfish.spec, password: { env: 'WRONG' } },
    });
    lab.env.WRONG = 'not-the-password';
    await lab.hosts[2].stopSshd();
    const { code, stdout, stderr } = await lab
      .refloat('hardware', 'check', '-f', lab.writeFile('hosts.yaml', [...hosts, hosts[2]]))
      .finally(lab.hosts[2].startSshd);

    assert.equal(code, 2, stderr);
    assert.deepEqual(
      stdout.match(/^\S+ +error +\w+/gm).map((row) => row.replace(/ +error +/, ' ')),
      [
        'etcd-1 MAC_REPEATED',
        'etcd-1 MAC_MISMATCH',
        'etcd-1 BMC_LOGIN_REFUSED',
        'etcd-2 MAC_REPEATED',
        'etcd-2 MAC_MISMATCH',
        'etcd-2 DISK_MISMATCH',
        'etcd-2 BMC_LOGIN_REFUSED',
        'etcd-3 NAME_REPEATED',
        'etcd-3 HOST_REPEATED',
        'etcd-3 HOST_UNREACHABLE',
      ],
    );
    assert.match(stdout, /DISK_MISMATCH +the whole disk \/dev\/sdzz +no such device/);
    assert.ok(!(stdout + stderr).includes(lab.env.WRONG));
  });

  it('counts hosts for a scale-up, and misses a release @e2e', async () => {
    const file = fileWith(lab, (_, { spec }) =>
      Object.assign(spec, { replicas: 5, version: '3.5.99', artifacts: { path: lab.dir } }),
    );
    const report = await expectExit(lab, 2, 'hardware', 'check', '-f', file, '--skip', 'fdatasync,machineId');
    assert.deepEqual(errorsOf(report), ['- TOO_FEW_HOSTS', '- ARTIFACT_MISSING']);
    assert.deepEqual([report.findings[0].expected, report.findings[0].found], ['2 free hosts for etcd main', '0']);
  });

  it('refuses a check that it does not know', async () => {
    const { code, stderr } = await lab.refloat('hardware', 'check', '--skip', 'fsync');
    assert.equal(code, 2);
    assert.match(stderr, /fdatasync/);
  });
});
