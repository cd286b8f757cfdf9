import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { ARCH } from '../lab/artifacts.js';
import { startKubeadmLab, until } from '../lab/index.js';
import { mountsOf, sha256Of, startBlankNodesLab, suppliesOf } from '../lab/kubeadm/blank.js';
import { run } from '../lab/run.js';
import { KUBERNETES_VERSION as OLD, NEXT_KUBERNETES_VERSION as NEW } from '../lab/tools.js';
import { APPLY } from '../support/built.js';
import { asColleague, assertExit, expectExit, findingOf } from '../support/cluster.js';
import { killRunner } from '../support/faults.js';
import { inKubernetesLab } from '../support/kubernetes.js';
import {
  assertNodes,
  assertNodesTidy,
  assertPodsReachEachOther,
  changeFile,
  hostsThatRan,
  whileReading,
} from '../support/nodes.js';
import { resetTraps, stopAt } from '../support/step-traps.js';

/** As a spreadsheet saves it. Gives the Hosts that Refloat makes of it. */
async function importList(lab) {
  const roleOf = ({ name }) => (name.startsWith('cp') ? 'control-plane' : 'worker');
  const rows = lab.hosts.map((host, index) => [
    host.name,
    host.address,
    `02-77-00-00-00-0${index + 1}`,
    `role=${roleOf(host)}`,
  ]);
  const lines = [['Rack 4'], ['Hostname', 'IP_Address', 'MAC', 'Labels'], ...rows].map((row) => `${row.join(';')}\r\n`);
  await writeFile(join(lab.dir, 'hardware.csv'), `\uFEFF${lines.join('')}`);
  const ssh = ['--ssh-user', 'ops', '--ssh-key', lab.privateKey, '--known-hosts', lab.knownHosts];
  const { code, stdout, stderr } = await lab.refloat('hardware', 'import', 'hardware.csv', ...ssh);
  assert.equal(code, 0, stderr);
  return parseAllDocuments(stdout).map((document) => document.toJS());
}

/** Takes the host's runtime away, and puts it among the artifacts as its makers release it. */
async function releaseRuntimeOf(lab, host, { path }) {
  const [containerd, plugins] = [`containerd-1.6.20-linux-${ARCH}.tar.gz`, `cni-plugins-linux-${ARCH}-v1.1.1.tgz`];
  const pack = (archive, folder, ...names) =>
    run('tar', ['-c', '-I', 'gzip -1', '-f', join(path, archive), '-C', join(host.root, folder), ...names]);
  await pack(containerd, 'usr', 'bin/containerd', 'bin/containerd-shim-runc-v2', 'bin/ctr');
  await pack(plugins, 'usr/lib/cni', 'loopback');
  await run('cp', [join(host.root, 'usr/sbin/runc'), join(path, `runc.${ARCH}`)]);
  for (const [file, sums] of [
    [containerd, `${containerd}.sha256sum`],
    [plugins, `${plugins}.sha256`],
    [`runc.${ARCH}`, 'runc.sha256sum'],
  ])
    await writeFile(join(path, sums), `${await sha256Of(join(path, file))}  ${file}\n`);
  await host.sh('dpkg --purge containerd runc && systemctl daemon-reload');
  return { version: '1.6.20', cniPluginsVersion: '1.1.1' };
}

const start = () => startBlankNodesLab({ controlPlanes: 3, workers: 2, versions: [OLD, NEW] });

inKubernetesLab('the life of a kubeadm cluster that Refloat builds', start, (lab) => {
  beforeEach(() => resetTraps(lab()));

  it('makes three control-plane hosts and a worker of a CSV, with one init though two apply at once', async () => {
    const documents = [...(await importList(lab())), lab().documents().at(-1)];
    const containerd = await releaseRuntimeOf(lab(), lab().workers[1], documents.at(-1).spec.artifacts);
    lab().documents = () => documents;
    changeFile(lab(), (spec) => {
      Object.assign(spec, { containerd });
      spec.workers[0].replicas = 1;
    });

    const results = await Promise.all(
      [lab(), asColleague(lab(), 'rival')].map((one) => one.refloat(...APPLY, '-o', 'json')),
    );

    const [won, lost] = results.toSorted((a, b) => a.code - b.code);
    assert.equal(assertExit(won, 0).result.operation, 'create');
    findingOf(assertExit(lost, 2), 'OPERATION_IN_PROGRESS');
    assert.deepEqual(await hostsThatRan(lab(), 'kubeadm init'), ['cp-1']);
    await assertNodes(lab(), lab().hosts.slice(0, 4), OLD);
    await assertPodsReachEachOther(lab(), lab().controlPlanes[1], lab().workers[0]);
    await assertNodesTidy(lab());
  });

  it('upgrades 1.33 to 1.34 while a client keeps reading, through a killed worker, and onto a spare with no runtime', async function () {
    this.timeout(1_200_000);
    changeFile(lab(), (spec) => ((spec.version = NEW), (spec.workers[0].maxSurge = 1)));
    const trap = await stopAt(lab().controlPlanes[0], 'before', 'kubeadm upgrade apply');

    const { result, answered, unanswered } = await whileReading(lab(), async () => {
      const command = lab().spawnRefloat(...APPLY, '-o', 'json');
      await Promise.race([trap.reached(), command.done.then((ended) => assertExit(ended, 0))]);
      await killRunner(lab(), command);
      await trap.release();
      return (await expectExit(lab(), 0, 'ops', 'resume')).result;
    });

    assert.deepEqual([result.operation, unanswered, answered > 100], ['upgrade', 0, true]);
    assert.match(result.snapshot, /^before-apply-/);
    assert.deepEqual(await hostsThatRan(lab(), 'kubeadm upgrade apply'), ['cp-1']);
    await assertNodes(lab(), [...lab().controlPlanes, lab().workers[1]], NEW);
    await assertNodesTidy(lab());
    assert.equal((await expectExit(lab(), 0, ...APPLY)).result.changed, false);
  });

  it('shrinks to one control-plane host, though another is dead, and treats the freed one as a spare', async () => {
    const [kept, freed, dead] = lab().controlPlanes;
    await dead.powerOff();
    changeFile(lab(), (spec) => (spec.controlPlane.replicas = 1));
    await expectExit(lab(), 0, ...APPLY, '--without', dead.name);

    await assertNodes(lab(), [kept, lab().workers[1]], NEW);
    assert.notEqual(await freed.sh('ls /var/lib/etcd.refloat/*/old/member/snap/db'), '');
    assert.equal(
      await freed.sh(`find /etc/kubernetes ${freed.stateDir} -name '*.key'; pgrep -x kube-apiserver || true`),
      '',
    );
    assert.equal((await expectExit(lab(), 0, 'status')).health, 'healthy');
  });

  it('is deleted with a last snapshot, and never created again by accident', async () => {
    const { result } = await expectExit(lab(), 0, 'delete', '--yes', '--without', 'cp-3');
    assert.match(result.snapshot, /^final-/);
    for (const host of lab().hosts.filter((one) => one.isOn()))
      assert.equal(await host.sh('pgrep -l "kube|etcd|pause" || true'), '', `processes on ${host.name}`);
    findingOf(await expectExit(lab(), 2, ...APPLY, '--without', 'cp-3'), 'CLUSTER_EXISTED');
  });
});

inKubernetesLab(
  'a kubeadm cluster that was built by hand',
  async () => startKubeadmLab({ workers: 1, mounts: await mountsOf([NEW]) }),
  (lab) => {
    it('is upgraded, but for a worker whose pod a disruption budget keeps, which is named', async () => {
      const supplies = await suppliesOf(lab(), [NEW]);
      await lab().kubectl(['cordon', 'cp-1']);
      const pod = await lab().runPod('shop', 'till');
      await lab().kubectl(['uncordon', 'cp-1']);
      await lab().kubectl([
        'create',
        'poddisruptionbudget',
        'till',
        '-n',
        'shop',
        '--selector=app=till',
        '--min-available=1',
      ]);
      changeFile(lab(), (spec) => Object.assign(spec, supplies, { version: NEW }));

      const report = await expectExit(lab(), 1, ...APPLY, '--timeout', 'drain=20s');

      const { host, message } = findingOf(report, 'DRAIN_BLOCKED');
      assert.deepEqual(
        [host, message.includes(`shop/${pod.metadata.name}`), /disruption budget/.test(message)],
        ['worker-1', true, true],
      );
      assert.equal((await lab().api('/version')).json.gitVersion, `v${NEW}`);
      assert.equal((await lab().api('/api/v1/nodes/worker-1')).json.spec.unschedulable, undefined);
    });

    it('is finished by the next apply, once the pod may move', async () => {
      await lab().kubectl(['delete', 'poddisruptionbudget', 'till', '-n', 'shop']);
      await resetTraps(lab());
      await expectExit(lab(), 0, ...APPLY, '--workers-only');
      assert.deepEqual(await hostsThatRan(lab(), 'kubeadm upgrade node'), ['worker-1']);
      await assertNodes(lab(), lab().hosts, NEW);
      await until(() => lab().kubectl(['rollout', 'status', 'deployment/till', '-n', 'shop', '--timeout=5s']), {
        timeout: 60_000,
      });
      await assertNodesTidy(lab());
    });
  },
);
