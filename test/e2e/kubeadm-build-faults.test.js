import assert from 'node:assert/strict';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ensureArtifacts } from '../lab/artifacts.js';
import { CNI_MANIFEST, startBlankNodesLab } from '../lab/kubeadm/blank.js';
import { PAUSE_IMAGE } from '../lab/kubeadm/images.js';
import { KUBERNETES_VERSION, needsPackages } from '../lab/tools.js';
import { APPLY } from '../support/built.js';
import { asColleague, assertExit, expectExit, fileWith, findingOf } from '../support/cluster.js';
import { killRunner } from '../support/faults.js';
import { inKubernetesLab } from '../support/kubernetes.js';
import { assertNodes, assertNodesTidy, changeFile, hostsThatRan, nodesOf } from '../support/nodes.js';
import { failAt, resetTraps, stopAt } from '../support/step-traps.js';

const STATIC_POD = `apiVersion: v1
kind: Pod
metadata: { name: vip, namespace: kube-system }
spec:
  hostNetwork: true
  containers: [{ name: vip, image: '${PAUSE_IMAGE}' }]
  volumes: [{ name: config, hostPath: { path: /etc/kubernetes/admin.conf } }]
`;

async function chartIn(lab) {
  const chart = join(lab.dir, 'chart');
  await mkdir(join(chart, 'templates'), { recursive: true });
  await writeFile(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: lab-cni\nversion: 1.0.0\n');
  await cp(CNI_MANIFEST, join(chart, 'templates/cni.yaml'));
  const note =
    'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: note }\ndata: { said: {{ .Values.said | quote }}, salt: {{ randAlpha 8 }} }\n';
  await writeFile(join(chart, 'templates/note.yaml'), note);
  await writeFile(join(lab.dir, 'values.yaml'), 'said: hello\n');
  return { chart: './chart', values: { file: './values.yaml' } };
}

inKubernetesLab(
  'building a kubeadm cluster, when things go wrong',
  () => startBlankNodesLab({ controlPlanes: 2, workers: 2 }),
  (lab) => {
    before(async function () {
      await needsPackages(this, 'helm');
      await writeFile(join(lab().dir, 'vip.yaml'), STATIC_POD);
      const helm = await chartIn(lab());
      changeFile(lab(), (spec) => {
        const { controlPlane, network, kubeadm } = spec;
        // The static pod only stands for one that brings up the address, which the lab's balancer has.
        spec.hardware = { ...spec.hardware, skip: [...(spec.hardware?.skip ?? []), 'endpoint'] };
        Object.assign(controlPlane, { replicas: 1, staticPods: [{ file: './vip.yaml' }] });
        network.cni = { helm };
        kubeadm.patches.push(
          'kind: JoinConfiguration\ntimeouts: { discovery: 5s, kubernetesAPICall: 10s, tlsBootstrap: 20s }',
        );
      });
    });
    beforeEach(() => resetTraps(lab()));

    it("shows kubeadm's configuration in a dry run, and writes nothing on any host", async () => {
      const { plan } = await expectExit(lab(), 0, 'apply', '--dry-run', '--show-config');
      assert.deepEqual(
        plan.files.map(({ title }) => title),
        ['kubeadm init on cp-1', 'kubeadm join on worker-1', 'kubeadm join on worker-2'],
      );
      assert.match(plan.files[0].text, /KubeletInUserNamespace: true/);
      for (const host of lab().hosts)
        assert.equal(await host.sh(`ls -d ${host.stateDir} /usr/local/bin/kube* 2>/dev/null || true`), '');
    });

    it('is refused a version that the folder lacks, and a host of another cluster', async () => {
      const file = fileWith(lab(), (_, cluster) => (cluster.spec.version = '1.33.99'));
      findingOf(await expectExit(lab(), 2, ...APPLY, '-f', file), 'ARTIFACT_MISSING');
      await lab().workers[1].sh('mkdir -p /etc/kubernetes && echo theirs >/etc/kubernetes/kubelet.conf');
      assert.equal(findingOf(await expectExit(lab(), 2, ...APPLY), 'HOST_IN_OTHER_CLUSTER').host, 'worker-2');
      assert.equal(await lab().workers[1].sh('cat /etc/kubernetes/kubelet.conf'), 'theirs\n');
    });

    it('is refused an address that a machine has, also when a worker is to be reset', async () => {
      const file = fileWith(lab(), (_, { spec }) => spec.hardware.skip.pop());
      findingOf(await expectExit(lab(), 2, ...APPLY, '--reset', 'worker-2', '-f', file), 'ENDPOINT_IN_USE');
    });

    it('lets another host found it only once the first is fenced, and goes on past a worker that fails', async () => {
      const [first, second] = lab().controlPlanes;
      const trap = await stopAt(first, 'before', 'kubeadm init');
      const command = lab().spawnRefloat(...APPLY, '--reset', 'worker-2', '-o', 'json');
      await Promise.race([trap.reached(), command.done.then((ended) => assertExit(ended, 0))]);
      await killRunner(lab(), command);
      await lab().refloat('ops', 'abandon', '--yes');
      await first.powerOff();
      assert.equal(await lab().workers[1].sh(`cat ${second.stateDir}/reset-*/kubelet.conf`), 'theirs\n');

      const colleague = asColleague(lab(), 'colleague');
      const without = ['--take-over', '--without', first.name];
      findingOf(await expectExit(colleague, 2, ...APPLY, ...without), 'FOUNDER_NOT_FENCED');
      await failAt(lab().workers[0], 'before', 'kubeadm join');
      const report = await expectExit(colleague, 1, ...APPLY, ...without, '--fenced');

      assert.equal(findingOf(report, 'STEP_FAILED').host, 'worker-1');
      await assertNodes(lab(), [second, lab().workers[1]], KUBERNETES_VERSION);
      assert.match(await second.sh('cat /etc/kubernetes/manifests/refloat-1.yaml'), /kubernetes\/admin\.conf/);
      assert.equal((await lab().api('/api/v1/namespaces/kube-system/configmaps/note')).json.data.said, 'hello');
    });

    it('finishes that worker at the next apply, with a new token when its own has lapsed', async () => {
      const trap = await stopAt(lab().workers[0], 'before', 'kubeadm join');
      const command = lab().spawnRefloat(...APPLY, '--without', 'cp-1', '-o', 'json');
      await Promise.race([trap.reached(), command.done.then((ended) => assertExit(ended, 0))]);
      await lab().kubectl([
        'delete',
        'secret',
        '-n',
        'kube-system',
        '--field-selector=type=bootstrap.kubernetes.io/token',
      ]);
      await trap.release();

      assert.equal(assertExit(await command.done, 0).result.operation, 'scale');
      assert.deepEqual(await hostsThatRan(lab(), 'kubeadm join'), ['worker-1', 'worker-1']);
      await assertNodes(lab(), lab().hosts.slice(1), KUBERNETES_VERSION);
      await assertNodesTidy(lab(), lab().hosts.slice(1));
      assert.equal((await expectExit(lab(), 0, ...APPLY, '--without', 'cp-1')).result.changed, false);
    });

    it('removes a dead worker, and gives the other its new taint', async () => {
      await lab().workers[1].powerOff();
      changeFile(lab(), ({ workers: [group] }) =>
        Object.assign(group, { replicas: 1, taints: [{ key: 'gpu', effect: 'NoSchedule' }] }),
      );
      await expectExit(lab(), 0, ...APPLY, '--without', 'cp-1');
      const nodes = await nodesOf(lab());
      assert.deepEqual(
        nodes.map(({ metadata }) => metadata.name),
        ['cp-2', 'worker-1'],
      );
      assert.deepEqual(nodes[1].spec.taints, [{ key: 'gpu', effect: 'NoSchedule' }]);
    });
  },
);

inKubernetesLab(
  'a kubeadm cluster on an etcd that Refloat builds',
  () => startBlankNodesLab({ externalEtcd: 2 }),
  (lab) => {
    const endpoints = async () =>
      /--etcd-servers=(\S+)/.exec(await lab().controlPlanes[0].sh('pgrep -a kube-apiserver'))[1];
    const urlOf = ({ address }) => `https://${address}:2379`;

    it('is built once its etcd is', async () => {
      const { path, newer } = await ensureArtifacts();
      changeFile(lab(), (_, documents) =>
        Object.assign(documents['main-etcd'].spec, {
          version: newer,
          replicas: 1,
          minReadySeconds: 0,
          artifacts: { path },
        }),
      );
      assert.match(findingOf(await expectExit(lab(), 2, ...APPLY), 'NO_QUORUM').remedy, /apply main-etcd/);
      await expectExit(lab(), 0, ...APPLY, 'main-etcd');
      await expectExit(lab(), 0, ...APPLY);
      await assertNodes(lab(), lab().controlPlanes, KUBERNETES_VERSION);
      assert.equal(await endpoints(), urlOf(lab().etcdHosts[0]));
    });

    it('follows its etcd to another host', async () => {
      await lab().kubectl(['create', 'configmap', 'precious']);
      changeFile(lab(), (_, documents) => (documents['etcd-1'].metadata.annotations = { 'refloat.dev/delete': '' }));
      await expectExit(lab(), 0, ...APPLY, 'main-etcd');

      assert.equal(await endpoints(), urlOf(lab().etcdHosts[1]));
      assert.match(await lab().kubectl(['get', 'configmap', 'precious']), /precious/);
      const recorded = await lab().kubectl(['get', 'configmap', 'kubeadm-config', '-n', 'kube-system', '-o', 'yaml']);
      assert.deepEqual(
        lab().etcdHosts.map((host) => recorded.includes(urlOf(host))),
        [false, true],
      );
      await expectExit(lab(), 0, 'snapshot', 'save');
    });
  },
);
