// The restore of a real kubeadm cluster. `make test` runs it on one host, and `make e2e` on four.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { until } from '../lab/index.js';
import { expectExit } from './cluster.js';
import { assertWaves, journalsOf } from './journals.js';
import { assertNothingLeft, saveMarked, watchNamespaces } from './kubernetes.js';

const pidsOf = (host, ...names) => Promise.all(names.map((name) => host.sh(`pgrep -x ${name} || true`)));

export async function adopt(lab) {
  const [first] = lab.hosts;
  const file = join(lab.dir, 'adopted.yaml');
  const login = [`${first.user}@${first.address}`, '-i', lab.privateKey, '--known-hosts', lab.knownHosts];
  const { documents } = await expectExit(lab, 0, 'init', ...login, '-f', file);
  const hosts = documents.filter(({ kind }) => kind === 'Host').map(({ metadata }) => metadata.name);
  assert.deepEqual(hosts.sort(), lab.hosts.map(({ name }) => name).sort());
  return file;
}

export async function bringsBackDeletedNamespace(lab, file = lab.file) {
  const { controlPlanes, workers } = lab;
  await lab.runPod('shop', 'till');
  assert.deepEqual((await saveMarked(lab)).kubernetes, { distribution: 'kubeadm', version: '1.33.4' });
  await lab.kubectl(['delete', '--namespace', 'shop', 'deployment,pod', '--all', '--grace-period=1']);
  await lab.kubectl(['delete', 'namespace', 'shop']);

  const watcher = await watchNamespaces(await controlPlanes[0].sh('cat /etc/kubernetes/admin.conf'));
  try {
    await lab.kubectl(['create', 'namespace', 'after-the-snapshot']);
    await until(() => watcher.has('after-the-snapshot'));
    assert.deepEqual([watcher.has('shop'), watcher.lists], [false, 1]);
    const restarted = (host) =>
      workers.includes(host) ? ['kubelet'] : ['kubelet', 'kube-controller', 'kube-scheduler'];
    const pids = () => Promise.all(lab.hosts.map((host) => pidsOf(host, ...restarted(host)))).then((all) => all.flat());
    const earlier = await pids();
    for (const host of controlPlanes) assert.equal(await host.sh('command -v etcdutl etcdctl || true'), '');

    const report = await expectExit(lab, 0, 'restore', '--snapshot', 'latest', '--yes', '-f', file);

    await until(() => watcher.has('shop'), { timeout: 60_000, what: 'the watcher to see the namespace again' });
    assert.ok(!watcher.has('after-the-snapshot') && watcher.lists > 1, 'it listed again');
    await until(async () => (await pids()).every((pid, index) => pid !== '' && pid !== earlier[index]));
    const swapping = (await journalsOf(lab.hosts, report.operation)).filter(
      ({ step }) => !/^(take|build|lift|remove)-/.test(step),
    );
    const rest = assertWaves(swapping, [
      ...['hold the kubelet down', 'kill the control plane', 'set data aside', 'move the new data in'].map((step) => [
        step,
        controlPlanes,
      ]),
      ...controlPlanes.map((host) => ['start the control plane', [host]]),
      ['restart the worker', workers],
    ]);
    assert.deepEqual(rest, []);
  } finally {
    await watcher.stop();
  }

  // The restored Pod already says that it runs, so only its container is believed.
  const exec = ['exec', '--namespace', 'shop', 'deployment/till', '--', 'busybox', 'echo', 'open'];
  assert.equal(await until(() => lab.kubectl(exec), { timeout: 120_000, what: 'the pod to run' }), 'open\n');
  await assertNothingLeft(lab.hosts);
}
