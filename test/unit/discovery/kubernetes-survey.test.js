import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { surveyKubernetes } from '../../../src/activities/adoption/kubernetes-survey.js';
import { loadTarget } from '../../../src/activities/local/documents.js';
import { RefloatError } from '../../../src/model/errors.js';
import { adopt } from '../../../src/starter/cli/init/documents.js';
import { draftDocuments } from '../../../src/starter/cli/init/draft.js';
import { renderFile } from '../../../src/starter/cli/init/render.js';
import { scratchDir } from '../../lab/index.js';

const FLAGS = { name: 'main', file: 'refloat.yaml', sudo: true, identity: '/keys/id' };
const ip = (n) => `10.0.${n >> 8}.${n & 255}`;
const failure = (code) => new RefloatError({ code, message: '', remedy: '' });

const member = (n) => ({ name: `n${n}-0123abcd`, peerUrls: [`https://${ip(n)}:2380`] });
const down = (n, others = [], kind = 'staticPod') => ({
  settings: { ...member(n), service: { kind }, initialCluster: [n, ...others].map(member) },
});
const up = (n, all, kind) => ({ ...down(n, [], kind), status: { hasQuorum: true, members: all.map(member) } });
const worker = (n, more) => ({
  role: 'worker',
  nodeName: `n${n}`,
  machine: `m${n}`,
  caSha256: 'ours',
  addresses: [],
  servers: [],
  ...more,
});
const server = (n, more) => worker(n, { role: 'server', addresses: [ip(n)], kubernetes: { api: {} }, ...more });
const node = (n, labels = {}) => ({ name: `n${n}`, addresses: [`n${n}`, ip(n)], labels, ready: true });
const serverNode = (n) => node(n, { 'node-role.kubernetes.io/control-plane': '' });

/** `hosts` and `etcd` are what each address, given by its number, would show. Any other is out of reach. */
async function init(given, { hosts, etcd = {}, nodes }, flags = {}) {
  const visited = [];
  const showing = (table) => async (host) => {
    visited.push(host.spec.address);
    const seen = Object.entries(table).find(([n]) => ip(n) === host.spec.address)?.[1] ?? failure('HOST_UNREACHABLE');
    if (seen instanceof Error) throw seen;
    return seen;
  };
  const draft = draftDocuments(
    given.map((n) => `ops@${ip(n)}`),
    { ...FLAGS, ...flags },
  );
  const survey = await surveyKubernetes(draft.hosts, {
    prepare: async () => {},
    lookAtNode: showing(hosts),
    lookAtEtcd: showing(etcd),
    listNodes: async () => nodes ?? Promise.reject(failure('API_DOWN')),
  });
  const found = adopt('kubeadm', survey, draft.cluster);
  return {
    ...found,
    visited,
    codes: found.warnings.map(({ code }) => code),
    listed: found.members.map(
      ({ host, roles, isChecked }) => `${host.metadata.name}@${host.spec.address} ${roles}${isChecked ? '' : '?'}`,
    ),
  };
}

function readBack(found) {
  const folder = scratchDir();
  writeFileSync(join(folder, 'refloat.yaml'), renderFile(folder, found));
  return loadTarget(join(folder, 'refloat.yaml'));
}

describe('which hosts of Kubernetes init lists', () => {
  const TWO = ['n1@10.0.0.1 control-plane', 'n2@10.0.0.2 control-plane'];
  const two = (more) => ({ 1: server(1, { etcd: up(1, [1, 2]), ...more }), 2: server(2, { etcd: up(2, [1, 2]) }) });
  const nodes = [serverNode(1), serverNode(2), node(3)];

  it('lists the same hosts whichever are given, and visits no worker that was not', async () => {
    const hosts = { ...two(), 3: worker(3, { servers: [ip(2)] }) };
    const check = async (given) => {
      const { listed, codes, visited } = await init(given, { hosts, nodes });
      assert.deepEqual([listed, codes], [[...TWO, `n3@10.0.0.3 worker${given.includes(3) ? '' : '?'}`], []]);
      assert.equal(visited.includes(ip(3)), given.includes(3));
    };
    await fc.assert(fc.asyncProperty(fc.shuffledSubarray([1, 2, 3], { minLength: 1 }), check), { seed: 1 });
  });

  it('keeps a server that cannot be reached, with a warning and a comment', async () => {
    const found = await init([1], { hosts: { 1: two()[1] }, nodes });
    assert.deepEqual([found.listed[1], found.codes], [`${TWO[1]}?`, ['HOST_UNREACHABLE']]);
    assert.match(renderFile('/', found), /# Not checked.*\n.*\n.*\nmetadata: \{ name: n2,/);
  });

  it('keeps an unreachable given host only if it is plainly a node', async () => {
    assert.equal((await init([3, 1], { hosts: two(), nodes })).listed[2], 'n3@10.0.0.3 worker?');
    await assert.rejects(init([1, 9], { hosts: two(), nodes }), /HOST_UNREACHABLE/);
  });

  it('never lists a server at the shared address that led to it, and makes that the endpoint', async () => {
    const hosts = two({ endpoint: { host: ip(100), port: '6443' } });
    const found = await init([3], { hosts: { ...hosts, 100: hosts[1], 3: worker(3, { servers: [ip(100)] }) }, nodes });
    assert.deepEqual(found.listed.slice(0, 2), TWO);
    assert.equal((await readBack(found)).cluster.spec.controlPlane.endpoint, '10.0.0.100:6443');
  });

  it("writes no endpoint that is a server's own address", async () => {
    assert.equal(
      (await init([1], { hosts: two({ endpoint: { host: ip(2), port: '1' } }), nodes })).endpoint,
      undefined,
    );
  });

  it('follows files while the cluster is down, and lists no load balancer', async () => {
    const hosts = { 2: server(2, { etcd: down(2, [1]), servers: [ip(100)] }) };
    const { listed, codes } = await init([2], { hosts });
    assert.deepEqual(listed, [`${TWO[0]}?`, TWO[1]]);
    assert.deepEqual(codes, ['INIT_MEMBERS_FROM_FILES', 'INIT_NODES_UNKNOWN', 'HOST_UNREACHABLE']);
  });

  it('refuses a worker that leads to no server of its own cluster', async () => {
    const hosts = { 3: worker(3, { servers: [ip(1), ip(2)] }), 2: server(2, { caSha256: 'theirs' }) };
    await assert.rejects(init([3], { hosts }), /INIT_NO_SERVER.*10.0.0.1/);
  });

  it('refuses two clusters, two distributions, and SQLite behind a worker', async () => {
    const beside = (other) => init([1, 4], { hosts: { ...two(), 4: other }, nodes: [...nodes, node(4)] });
    await assert.rejects(beside(worker(4, { caSha256: 'theirs' })), /INIT_TWO_CLUSTERS on 10.0.0.4/);
    await assert.rejects(beside(server(4, { etcd: up(4, [4]) })), /INIT_TWO_CLUSTERS on 10.0.0.4/);
    await assert.rejects(beside(failure('DISTRIBUTION_MISMATCH')), /DISTRIBUTION_MISMATCH/);
    const hosts = { 3: worker(3, { servers: [ip(1)] }), 1: failure('DATASTORE_NOT_ETCD') };
    await assert.rejects(init([3], { hosts }), /^RefloatError: DATASTORE_NOT_ETCD/);
  });

  it("refuses etcd's flags where the distribution runs etcd", async () => {
    await assert.rejects(init([1], { hosts: two(), nodes }, { unit: 'etcd' }), /USAGE/);
  });

  it('lists the live one of two Nodes at one address, and no Windows worker', async () => {
    const more = [{ ...node(3), name: 'former', ready: false }, node(4, { 'kubernetes.io/os': 'windows' })];
    const { listed, codes } = await init([1], { hosts: two(), nodes: [...more, ...nodes] });
    assert.deepEqual([listed.slice(2), codes], [['n3@10.0.0.3 worker?'], ['INIT_WORKERS_LEFT_OUT']]);
  });

  it('writes a line for each of as many workers as a file can hold, and names the rest', async () => {
    const many = Array.from({ length: 600 }, (_, index) => node(index + 3));
    const found = await init([1], { hosts: two(), nodes: [serverNode(1), serverNode(2), ...many] });
    const { hosts, workers } = await readBack(found);
    assert.deepEqual([hosts.length, workers.length, found.codes], [2, 498, ['INIT_WORKERS_LEFT_OUT']]);
    assert.deepEqual(workers.at(-1).spec.ssh, { user: 'ops', privateKey: { file: '/keys/id' } });
    assert.ok(renderFile('/', found).split('\n').length < 560);
  });
});

describe('init with an external etcd', () => {
  const at = (n, all, kind) => ({ ...up(n, all, kind), machine: `m${n}` });
  const naming = (...numbers) => ({ externalEtcd: numbers.map(ip) });

  it('gives a Host that is a node and a member two labels', async () => {
    const hosts = { 1: server(1, naming(1)), 2: server(2, naming(1)) };
    const etcd = { 1: at(1, [1, 5], 'systemd'), 5: at(5, [1, 5], 'systemd') };
    const found = await init([2], { hosts, etcd, nodes: [serverNode(1), serverNode(2)] }, { unit: 'kv' });
    assert.deepEqual(found.members[0].host.metadata.labels, { role: 'control-plane', etcd: 'member' });
    const { layout, hosts: servers } = await readBack(found);
    assert.deepEqual(layout.external, { etcd: ['n1', 'n5-0123abcd'], controlPlane: ['n1', 'n2'] });
    assert.equal(servers[0].spec.etcd.unit, 'kv');
  });

  it('finds the other API servers on the hosts of etcd while the API is down', async () => {
    const hosts = { 1: server(1, { externalEtcd: ['127.0.0.1'] }), 2: server(2, naming(2)) };
    const etcd = { 1: at(1, [1, 2], 'systemd'), 2: at(2, [1, 2], 'systemd') };
    const { listed } = await init([1], { hosts, etcd });
    assert.deepEqual(listed, ['n1@10.0.0.1 control-plane,etcd', 'n2@10.0.0.2 control-plane,etcd']);
  });

  it("calls etcd stacked when each API server only names the others' pods too", async () => {
    const hosts = { 1: server(1, naming(1, 2)), 2: server(2, naming(1, 2)) };
    const found = await init([1], { hosts, etcd: { 1: at(1, [1, 2]), 2: at(2, [1, 2]) } });
    assert.deepEqual((await readBack(found)).layout, { distribution: 'kubeadm' });
  });

  it('keeps hosts of etcd that the login does not open', async () => {
    const { listed, codes } = await init([1], { hosts: { 1: server(1, naming(5)) }, nodes: [serverNode(1)] });
    assert.deepEqual([listed, codes], [['10.0.0.5@10.0.0.5 etcd?', 'n1@10.0.0.1 control-plane'], ['HOST_UNREACHABLE']]);
  });
});
