import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { ARCH } from '../lab/artifacts.js';
import { needsSystemdLab, startKubeadmLab, startSystemdLab } from '../lab/index.js';
import { resource, withRole } from '../lab/lab.js';
import { KUBERNETES_VERSION } from '../lab/tools.js';
import { expectExit, findingOf } from '../support/cluster.js';

const errorsOf = ({ findings }) =>
  findings.filter(({ severity }) => severity === 'error').map(({ host = '-', code }) => `${host} ${code}`);

/** The check only asks whether the programs are there. */
function programsIn({ dir }) {
  const folder = join(dir, 'programs', `v${KUBERNETES_VERSION}/bin/linux/${ARCH}`);
  mkdirSync(folder, { recursive: true });
  for (const name of ['kubeadm', 'kubelet', 'kubectl'])
    for (const ending of ['', '.sha256']) writeFileSync(join(folder, name + ending), '');
  return { path: join(dir, 'programs') };
}

/** Checks a Cluster on those of the lab's hosts that `roles` names. */
function check(lab, code, roles, change) {
  const hosts = lab.documents().filter(({ kind, metadata }) => kind === 'Host' && roles[metadata.name]);
  for (const { metadata } of hosts) metadata.labels = { role: roles[metadata.name] };
  const spec = {
    distribution: 'kubeadm',
    version: KUBERNETES_VERSION,
    artifacts: programsIn(lab),
    controlPlane: { hostSelector: withRole('server'), endpoint: hosts[0].spec.address },
    workers: [{ name: 'general', hostSelector: withRole('worker') }],
    // The hosts have this machine's processors and swap.
    kubeadm: { ignorePreflightErrors: ['NumCPU', 'Swap'] },
  };
  change?.(spec, hosts);
  const file = lab.writeFile('variant.yaml', [...hosts, resource('Cluster', { name: 'main' }, spec)]);
  return expectExit(lab, code, 'hardware', 'check', '-f', file);
}

describe('hardware checks of blank hosts', function () {
  this.timeout(120_000);
  const roles = { a: 'server', b: 'server', c: 'worker' };
  let lab;
  before(async function () {
    needsSystemdLab(this);
    lab = await startSystemdLab({ names: Object.keys(roles), etcd: false });
  });
  after(() => lab?.down());

  it('pass with their own MACs, and time only the disks of etcd', async () => {
    const report = await check(lab, 0, roles, (spec, hosts) => {
      hosts.forEach((host, index) => (host.spec.mac = `02-77-00-00-00-0${index + 1}`));
      spec.hardware = { maxFdatasync: '0ms' };
    });
    assert.deepEqual(
      report.findings.filter(({ code }) => code === 'DISK_SLOW').map(({ host }) => host),
      ['a', 'b'],
    );
  });

  it('find a firewall, a clone, a taken address, overlapping networks and a mirror that lacks a file', async () => {
    const [a, b, c] = lab.hosts;
    const mirror = createServer(({ url }, response) => response.writeHead(url.endsWith('/kubelet') ? 404 : 200).end());
    await once(mirror.listen(0, '127.0.0.1'), 'listening');
    await b.sh('cat >/etc/machine-id', { input: await a.sh('cat /etc/machine-id') });
    await c.isolate([10250]);
    const report = await check(lab, 2, roles, (spec) => {
      Object.assign(spec.controlPlane, { endpoint: c.address, staticPods: [{ file: lab.knownHosts }] });
      spec.artifacts = { url: `http://127.0.0.1:${mirror.address().port}` };
      spec.network = { services: '10.244.128.0/20' };
      spec.hardware = { skip: ['fdatasync'] };
    }).finally(() => mirror.close());

    assert.deepEqual(errorsOf(report), [
      '- NETWORKS_OVERLAP',
      '- ENDPOINT_IN_USE',
      '- ARTIFACT_MISSING',
      'a MACHINE_ID_REPEATED',
      'a PEER_UNREACHABLE',
      'b MACHINE_ID_REPEATED',
    ]);
    assert.match(findingOf(report, 'ARTIFACT_MISSING').found, /gives no kubelet: status 404/);
    assert.equal(findingOf(report, 'PEER_UNREACHABLE').expected, `a to reach c at ${c.address}, port 10250`);
  });
});

describe('hardware checks beside a running cluster', function () {
  this.timeout(120_000);
  let lab;
  before(async function () {
    needsSystemdLab(this);
    lab = await startKubeadmLab({ spareHosts: 1 });
  });
  after(() => lab?.down());

  it('pass its node, whose ports and address are its own', async () => {
    const report = await check(lab, 0, { [lab.hosts[0].name]: 'server' });
    assert.deepEqual(errorsOf(report), []);
  });

  it('refuse a new cluster its address and its node', async () => {
    const [[node], [spare]] = [lab.hosts, lab.spareHosts];
    lab.hosts.push(spare);
    const report = await check(lab, 2, { [spare.name]: 'server', [node.name]: 'worker' }, (spec) => {
      spec.controlPlane.endpoint = node.address;
    }).finally(() => lab.hosts.pop());
    assert.deepEqual(errorsOf(report), ['- ENDPOINT_IN_USE', `${node.name} HOST_OCCUPIED`]);
    assert.equal(findingOf(report, 'ENDPOINT_IN_USE').found, "another cluster's API");
  });
});
