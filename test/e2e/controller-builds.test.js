import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, startRancherLab, until } from '../lab/index.js';
import { startBlankNodesLab } from '../lab/kubeadm/blank.js';
import { KUBERNETES_VERSION } from '../lab/tools.js';
import { assertClean, assertWhole, onBlankHosts } from '../support/built.js';
import { setAsideOn } from '../support/cluster.js';
import { conditionOf, confirming, restoreOf, snapshotOf, startRig } from '../support/controller.js';
import { inKubernetesLab, mark, markLater } from '../support/kubernetes.js';
import { assertNodes } from '../support/nodes.js';
import * as rancher from '../support/rancher-restore.js';
import { underWriter } from '../support/steady-writer.js';
import { resetTraps, stopAt } from '../support/step-traps.js';

const LONG = 300_000;

/** Gives the suite a controller, and the namespace `team`. */
function withController() {
  const found = {};
  before(async () => {
    found.rig = await startRig();
    await found.rig.startController();
    found.team = await found.rig.namespace('team');
  });
  after(() => found.rig?.down());
  return found;
}

/** Writes each key of a Secret to a file, and gives their paths. */
async function filesOf(lab, team, name) {
  const write = ([key, value]) => (writeFileSync(join(lab.dir, key), value, 'base64'), [key, join(lab.dir, key)]);
  return Object.fromEntries(Object.entries((await team.get('Secret', name)).data).map(write));
}

onBlankHosts('an etcd cluster from kubectl', { hosts: 4 }, (lab) => {
  const MAIN = { kind: 'EtcdCluster', name: 'main' };
  const found = withController();
  async function replaceController(trap) {
    await trap?.reached();
    await found.rig.killController();
    await trap?.release();
    await found.rig.startController();
  }

  it('is created, and its Secret lets a client in', async () => {
    const { team } = found;
    lab().describe({ version: lab().older, replicas: 3, timeouts: { heartbeat: '3s' } });
    await team.apply(team.resourcesOf(lab().documents()));
    await team.reason('EtcdCluster', 'main', 'Ready', LONG);

    const files = await filesOf(lab(), team, 'main-etcd-client');
    const { ca, cert, key } = (lab().tls = { ca: files['ca.crt'], cert: files['tls.crt'], key: files['tls.key'] });
    lab().etcdctlEnv = { ETCDCTL_API: '3', ETCDCTL_CACERT: ca, ETCDCTL_CERT: cert, ETCDCTL_KEY: key };
    const members = await assertWhole(lab(), 3, lab().older);
    assert.equal(
      await team.kubectl('get', 'rfh', '-l', 'refloat.dev/etcd-ready=true', '-o', 'jsonpath={..metadata.name}'),
      members.map(({ name }) => name).join(' '),
    );
  });

  it('is rolled with no lost write, by one apply, though the controller is killed and replaced midway', async () => {
    const { team, rig } = found;
    lab().describe({ version: lab().newer });
    const { status } = await underWriter(lab(), async () => {
      await team.apply(team.resourcesOf(lab().documents()));
      await team.when('EtcdCluster', 'main', ({ status }) => /^move [4-9] /.test(status.operation.phase), LONG);
      await replaceController();
      return team.reason('EtcdCluster', 'main', 'Ready', LONG);
    });

    await assertWhole(lab(), 3, lab().newer);
    assert.deepEqual(
      status.members.map(({ etcdVersion }) => etcdVersion),
      Array(3).fill(lab().newer),
    );
    assert.equal((await rig.runs('apply')).filter(({ status }) => status.name === 'COMPLETED').length, 2);
    assert.match((await team.list('EtcdSnapshot'))[0].spec.existing, /^before-apply-/);
  });

  it('is snapshotted and restored, though the controller is killed and replaced midway', async () => {
    const { team } = found;
    await team.apply([snapshotOf('base', MAIN)]);
    await team.kubectl('wait', '--for=condition=Ready', 'rfs/base', '--timeout=60s');
    const saved = await lab().dump();
    await lab().put('later', 'lost');
    await resetTraps(lab());
    const [member] = await assertWhole(lab(), 3);
    const trap = await stopAt(member, 'after', 'set data aside');

    await team.apply([restoreOf('back', MAIN, { snapshot: 'base', ...confirming(MAIN) })]);
    await replaceController(trap);
    await team.reason('EtcdRestore', 'back', 'Restored', LONG);

    await assertWhole(lab(), 3, lab().newer);
    assert.deepEqual(await lab().dump(), saved);
    await assertClean(lab());
  });

  it('lets a deleted spare go, and is taken down under the policy Delete', async () => {
    const { team } = found;
    const members = await assertWhole(lab(), 3);
    const spare = lab().hosts.find((host) => !members.includes(host));
    for (const { name } of [spare, members[0]]) await team.remove('Host', name);
    await team.gone('Host', spare.name);
    await team.patch('EtcdCluster', 'main', { spec: { deletionPolicy: 'Delete' } });
    await team.reason('EtcdCluster', 'main', 'Ready', LONG);
    await assertWhole(lab(), 3);

    await team.remove('EtcdCluster', 'main');
    await team.gone('EtcdCluster', 'main', LONG);

    for (const host of members) {
      assert.equal(await host.isEtcdRunning(), false);
      assert.ok((await setAsideOn(host)).some((path) => path.includes('delete-')));
    }
    await team.gone('Host', members[0].name);
  });
});

onBlankHosts('an etcd cluster from kubectl, with no store', { hosts: 1 }, (lab) => {
  const found = withController();

  it('a cluster that has existed is never created again, empty, though its host has lost every trace', async () => {
    const { team } = found;
    const [host] = lab().hosts;
    lab().describe({ version: lab().newer, backup: undefined });
    await team.apply(team.resourcesOf(lab().documents()));
    await team.reason('EtcdCluster', 'main', 'Ready', LONG);
    await host.wipe();
    await host.sh(`rm -rf ${host.stateDir} /etc/etcd /etc/systemd/system/etcd.service* && systemctl daemon-reload`);

    await team.annotate('EtcdCluster', 'main', 'retry', 'now');

    await team.reason('EtcdCluster', 'main', 'ClusterExisted');
    assert.equal(await host.isEtcdRunning(), false);
  });
});

inKubernetesLab(
  'a kubeadm cluster from kubectl',
  () => startBlankNodesLab({ workers: 1 }),
  (lab) => {
    const found = withController();

    it('has its hardware checked while it is paused, and is refused for what that finds', async () => {
      const { team } = found;
      const resources = team.resourcesOf(lab().documents());
      const { metadata, spec } = resources.at(-1);
      metadata.annotations = { 'refloat.dev/paused': 'true', 'refloat.dev/check-hardware': 'first' };
      spec.hardware = { ...spec.hardware, servers: { freeGiB: 1_000_000 } };
      await team.apply(resources);

      const checked = await team.when('Cluster', 'main', ({ status }) => status.hardwareCheck?.finishedAt, LONG);
      assert.match(conditionOf(checked, 'HardwareValid').message, /cp-1: Disk space/);
      assert.equal(checked.status.operation, undefined);

      await team.annotate('Cluster', 'main', 'paused', null);
      const { status } = await team.when('Cluster', 'main', (one) => one.status.operation?.outcome);
      assert.deepEqual([status.operation.outcome, status.operation.findings[0].code], ['refused', 'DISK_TOO_SMALL']);
    });

    it('is created once that is fixed, and its Secret is a kubeconfig that works', async () => {
      const { team } = found;
      await team.patch('Cluster', 'main', { spec: { hardware: { servers: { freeGiB: 1 } } } });
      const { status } = await team.reason('Cluster', 'main', 'Ready', LONG);

      assert.ok(status.operation.warnings.length > 0, "the lab's hosts are not prepared, which the plan says");
      await assertNodes(lab(), lab().hosts, KUBERNETES_VERSION);
      const { value } = await filesOf(lab(), team, 'main-kubeconfig');
      const nodes = await run(lab().programs.kubectl, ['--kubeconfig', value, 'get', 'nodes', '-o', 'name'], {
        env: lab().env,
      });
      assert.equal(nodes, 'node/cp-1\nnode/worker-1\n');
    });
  },
);

inKubernetesLab(
  'RKE2 from kubectl',
  () => startRancherLab({ distribution: 'rke2', servers: 2, agents: 1 }),
  (lab) => {
    const MAIN = { kind: 'Cluster', name: 'main' };
    const found = withController();

    it("mirrors the server's own snapshot, and is restored from that mirror", async () => {
      const { team } = found;
      await mark(lab(), 'saved');
      await lab().servers[0].sh('rke2 etcd-snapshot save --name own');
      await team.apply(team.resourcesOf(lab().documents()));
      await team.reason('Cluster', 'main', 'Ready', LONG);
      const mirror = await until(async () =>
        (await team.list('EtcdSnapshot')).find(({ spec }) => /^server-1:\/.*\/own-/.test(spec.existing)),
      );
      await markLater(lab());

      await team.apply([restoreOf('back', MAIN, { snapshot: mirror.metadata.name, ...confirming(MAIN) })]);
      await team.reason('EtcdRestore', 'back', 'Restored', LONG);

      await rancher.assertWhole(lab(), ['mark-saved']);
    });
  },
);
