import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { needsSystemdLab, startKubeadmLab, startRancherLab } from '../lab/index.js';

const FILE = 'written.yaml';
const states = ({ hosts }) => hosts.map(({ host, roles, state }) => `${host} ${roles.join('+')} ${state}`);
const codes = ({ warnings }) => warnings.map(({ code }) => code);

/** Starts a lab for the calling suite, and gives what its tests do with it. */
function useLab(start) {
  const user = {
    tryInit: (hosts, ...flags) =>
      user.lab.refloat(
        'init',
        ...hosts.map(({ address }) => `ops@${address}`),
        ...['-i', 'id_ed25519', '--known-hosts', 'known_hosts', '-f', FILE, ...flags],
      ),
    async plan(hosts, ...flags) {
      const { code, json, stdout } = await user.tryInit(hosts, '--dry-run', '-o', 'json', ...flags);
      assert.equal(code, 0, stdout);
      return json;
    },
    async restoreWithWrittenFile() {
      const { lab } = user;
      await lab.kubectl(['create', 'configmap', 'precious', '--from-literal=key=value']);
      const saved = await lab.refloat('snapshot', 'save', '-f', FILE);
      assert.equal(saved.code, 0, saved.stderr);
      await lab.kubectl(['delete', 'configmap', 'precious']);
      const { code, stderr } = await lab.refloat('restore', '--snapshot', 'latest', '--yes', '-f', FILE);
      if (code !== 0) assert.fail(`${stderr}\n${await lab.logs()}`);
      assert.equal(await lab.kubectl(['get', 'configmap', 'precious', '-o', 'jsonpath={.data.key}']), 'value');
    },
  };
  before(async function () {
    needsSystemdLab(this);
    user.lab = await start();
  });
  after(() => user.lab?.down());
  return user;
}

describe('refloat init on kubeadm with an external etcd', function () {
  this.timeout(300_000);
  const user = useLab(() => startKubeadmLab({ workers: 1, externalEtcd: 2 }));
  const SERVERS = ['cp-1 control-plane checked', 'etcd-1 etcd checked', 'etcd-2 etcd checked'];

  it('writes, from one server, a Cluster with its EtcdCluster and its worker', async () => {
    const { code, stdout, stderr } = await user.tryInit(user.lab.controlPlanes);
    assert.equal(code, 0, stderr);
    assert.match(stdout, /cp-1 +\S+ +API +1\.33\.4[^]*kubeadm cluster main, with 3 servers and 1 worker\./);
    assert.doesNotMatch(stderr, /Warning/);
    const text = readFileSync(join(user.lab.dir, FILE), 'utf8');
    assert.match(text, /etcdRef: \{ name: main-etcd \}/);
    assert.doesNotMatch(text, /endpoint/);
  });

  it('finds the same from the worker and an etcd host', async () => {
    const found = await user.plan([...user.lab.workers, user.lab.etcdHosts[1]]);
    assert.deepEqual([states(found), codes(found)], [[...SERVERS, 'worker-1 worker checked'], []]);
  });

  it('says how to trust a worker whose host key is not on file', async () => {
    const { lab } = user;
    const lines = readFileSync(lab.knownHosts, 'utf8').split('\n');
    writeFileSync(join(lab.dir, 'fewer'), lines.filter((line) => !line.includes(lab.workers[0].address)).join('\n'));
    const found = await user.plan(lab.controlPlanes, '--known-hosts', 'fewer');
    assert.deepEqual(codes(found), ['INIT_WORKER_KEYS_UNKNOWN']);
    assert.match(found.warnings[0].remedy, /ssh-keyscan -p 22 10\.77\.0\.12.*fewer/);
  });

  it('refuses a host of another distribution than the one asked for', async () => {
    const { code, json } = await user.tryInit(user.lab.workers, '--distribution', 'k3s', '--force', '-o', 'json');
    assert.deepEqual([code, json.code], [2, 'DISTRIBUTION_MISMATCH']);
  });

  it('gave a file with which a restore brings back a deleted ConfigMap', () => user.restoreWithWrittenFile());
});

describe('refloat init on RKE2 with split roles, from RPMs, with its own data-dir', function () {
  this.timeout(300_000);
  const roles = ['etcd', 'control-plane', 'all'];
  const user = useLab(() =>
    startRancherLab({ distribution: 'rke2', roles, agents: 1, layout: 'rpm', dataDir: '/srv/rke2' }),
  );
  const SERVERS = [1, 2, 3].map((number) => `server-${number} control-plane checked`);

  it('finds every node from the server that has no API', async () => {
    const { code, json, stdout } = await user.tryInit([user.lab.servers[0]], '-o', 'json');
    assert.equal(code, 0, stdout);
    assert.deepEqual([json.distribution, json.membersFrom, codes(json)], ['rke2', 'live', []]);
    assert.deepEqual(states(json), [...SERVERS, 'agent-1 worker not checked']);
    const data = '/srv/rke2/server/db/etcd';
    assert.deepEqual(
      json.hosts.map(({ settings }) => settings?.dataDir),
      [data, undefined, data, undefined],
    );
  });

  it('finds every node from the agent', async () => {
    assert.deepEqual(states(await user.plan(user.lab.agents)), [...SERVERS, 'agent-1 worker checked']);
  });

  it('gave a file with which a restore brings back a deleted ConfigMap', () => user.restoreWithWrittenFile());

  it('goes by files and the given hosts while the cluster is down, and says what it cannot know', async () => {
    const { servers, agents } = user.lab;
    await Promise.all(servers.map((server) => server.killAll()));
    const found = await user.plan([servers[2], servers[1], ...agents]);
    assert.deepEqual(states(found), [...SERVERS, 'agent-1 worker checked']);
    assert.deepEqual(codes(found), ['INIT_MEMBERS_FROM_FILES', 'INIT_NODES_UNKNOWN']);
  });
});

describe('refloat init on k3s with SQLite', function () {
  this.timeout(300_000);
  const user = useLab(() => startRancherLab({ distribution: 'k3s', sqlite: true }));

  it('refuses with the cause and the remedy, and writes nothing', async () => {
    const { code, stderr } = await user.tryInit(user.lab.servers);
    assert.equal(code, 2);
    assert.match(stderr, /DATASTORE_NOT_ETCD.*SQLite[^]*cluster-init/);
    assert.ok(!existsSync(join(user.lab.dir, FILE)));
  });
});
