// What restore tests do to a Kubernetes lab, and what they hold it to. Only its API and the hosts' disks are believed.
import assert from 'node:assert/strict';
import { CoreV1Api, KubeConfig, makeInformer } from '@kubernetes/client-node';
import { needsSystemdLab, until } from '../lab/index.js';
import { expectExit } from './cluster.js';
import { resetTraps } from './step-traps.js';

/** Like `describe`, with one lab for all of its tests. A failure shows the hosts' logs. */
export function inKubernetesLab(title, start, tests) {
  describe(title, function () {
    this.timeout(600_000);
    let lab;
    before(async function () {
      needsSystemdLab(this);
      lab = await start();
    });
    afterEach(async function () {
      if (this.currentTest.state === 'failed') console.error(await lab.logs());
    });
    after(() => lab?.down());
    tests(() => lab);
  });
}

const MARKS = ['--namespace', 'default', 'configmap'];

/** The names of the test's own ConfigMaps. */
export async function marksIn(lab, host) {
  const names = await lab.kubectl(['get', ...MARKS, '-o', 'name'], { host });
  return names.match(/(?<=\/)mark-.*/g) ?? [];
}

export const mark = (lab, name) => lab.kubectl(['create', ...MARKS, `mark-${name}`]);

export async function saveMarked(lab) {
  await mark(lab, 'saved');
  return (await expectExit(lab, 0, 'snapshot', 'save', '--name', 'base')).result;
}

/** Makes the cluster differ from the snapshot, and gives the marks that it then has. */
export async function markLater(lab) {
  await resetTraps(lab);
  await mark(lab, `later-${Date.now()}`);
  return marksIn(lab);
}

export async function assertMarks(lab, servers, marks) {
  for (const host of servers) {
    assert.deepEqual(
      await until(() => marksIn(lab, host), { timeout: 90_000, what: `the API on ${host.name}` }),
      marks,
    );
  }
}

/** No permit, hold, token or working file is left, and no unit runs with anything but its own settings. */
export async function assertNothingLeft(hosts) {
  for (const host of hosts) {
    const left =
      await host.sh(`ls -d ${host.stateDir}/permit ${host.stateDir}/private /etc/systemd/system/*/*refloat* 2>/dev/null
      for work in /var/lib/etcd.refloat '${host.dataDir}.refloat' '${host.rancherDir}/server/refloat'; do
        find "$work" -mindepth 2 -maxdepth 2 ! -name old 2>/dev/null
      done; true`);
    assert.equal(left, '', `left behind on ${host.name}`);
  }
}

/** A controller's view of the namespaces: it resumes its watch where it broke off, and lists only when it is told to. */
export async function watchNamespaces(kubeconfig) {
  const config = new KubeConfig();
  config.loadFromString(kubeconfig);
  const watcher = { lists: 0 };
  const list = async () => {
    const namespaces = await config.makeApiClient(CoreV1Api).listNamespace();
    watcher.lists++;
    return namespaces;
  };
  const informer = makeInformer(config, '/api/v1/namespaces', list);
  let retry;
  let isStopped = false;
  const resume = () => {
    clearTimeout(retry);
    if (!isStopped) retry = setTimeout(() => informer.start().catch(resume), 500);
  };
  informer.on('error', resume);
  await informer.start();
  return Object.assign(watcher, {
    has: (name) => informer.get(name) !== undefined,
    stop() {
      isStopped = true;
      clearTimeout(retry);
      return informer.stop();
    },
  });
}
