import assert from 'node:assert/strict';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { until } from '../lab/index.js';
import { suppliesOf } from '../lab/kubeadm/blank.js';
import { KUBE_PROXY, KUBELET } from '../lab/kubeadm/build.js';
import { isReady } from '../lab/kubeadm/client.js';
import { HOSTED_IMAGES } from '../lab/kubeadm/hosting.js';
import { PAUSE_IMAGE } from '../lab/kubeadm/images.js';
import { describeHosts, withRole } from '../lab/lab.js';
import { KUBERNETES_VERSION, NEXT_KUBERNETES_VERSION } from '../lab/tools.js';
import { conditionOf, confirming, restoreOf, snapshotOf } from '../support/controller.js';
import { hostedCluster, LONG, onManagementCluster, refTo } from '../support/hosted.js';

const NAME = 'team-a';
const REF = refTo(NAME);
const versions = [KUBERNETES_VERSION, NEXT_KUBERNETES_VERSION];

onManagementCluster('the life of a hosted cluster', { spareHosts: 1, versions }, (found) => {
  const inside = (...args) => found.inside(NAME, ...args);
  const change = (spec) => found.team.patch('HostedCluster', NAME, { spec });
  const reason = (wanted) => found.team.reason('HostedCluster', NAME, wanted, LONG);
  const eventually = (what, test) => until(test, { timeout: 120_000, interval: 500, what });
  const marks = async () => (await inside('get', 'configmaps', '-o', 'name')).match(/(?<=\/)mark-.*/g) ?? [];
  const podsOf = (module) => found.team.kubectl('get', 'pods', '-l', `refloat.dev/module=${module}`, '-o', 'name');
  const settled = () =>
    eventually('the controller to be idle', async () => {
      await sleep(4000);
      const [cluster, { data }] = [
        await found.team.get('HostedCluster', NAME),
        await found.team.get('ConfigMap', `${NAME}-refloat`),
      ];
      return conditionOf(cluster).status === 'True' && !cluster.status.drift && !data.permit;
    });
  let volume;
  afterEach(async function () {
    if (this.currentTest.state !== 'failed') return;
    for (const args of [
      ['get', 'pods', '-A', '-o', 'wide'],
      ['-n', 'kube-system', 'logs', '-l', 'k8s-app'],
    ])
      console.error(await inside(...args).catch(({ message }) => message));
  });

  it('says why a pod cannot start, and becomes Ready as soon as the spec is corrected', async () => {
    const { team, rig } = found;
    [volume] = await rig.management.addVolumes(1);
    await team.apply([
      hostedCluster(NAME, { apiServer: { extraArgs: { 'no-such-flag': '$(HOME)' } }, timeouts: { start: '25s' } }),
    ]);
    const { status } = await team.when(
      'HostedCluster',
      NAME,
      ({ status }) => /kube-apiserver/.test(status.operation?.findings?.[0].message),
      LONG,
    );
    assert.match(status.operation.findings[0].log.join('\n'), /unknown flag: --no-such-flag/);

    await change({ apiServer: { extraArgs: null }, timeouts: { start: null, heartbeat: '5s' } });
    const ready = await reason('Ready');
    assert.deepEqual([ready.status.version, ready.status.drift], [KUBERNETES_VERSION, undefined]);
    assert.match(ready.status.endpoint, /^https:\/\/10\.77\.0\.11:3\d{4}$/);
    assert.match(await inside('version'), /Server Version: v1\.33\.4/);
    assert.match(await found.cli(0, 'status', NAME), /team-a is healthy: serving Kubernetes 1\.33\.4/);
    assert.match(await found.cli(0, 'kubeconfig', NAME), new RegExp(`server: ${ready.status.endpoint}`));
  });

  it('takes a lab host as a worker, whose pod is reached by logs and exec, and finds the API through DNS', async () => {
    const { team, lab } = found;
    const { artifacts, images, kubeadm } = await suppliesOf(lab, versions);
    const hosts = describeHosts(
      { ...lab, hosts: lab.spareHosts },
      (path) => path,
      () => 'spare',
    );
    const workers = [{ name: 'pool', hostSelector: withRole('spare'), labels: { tier: 'a' } }];
    const patches = [KUBELET, KUBE_PROXY].map((patch) => stringify(patch));
    const resources = team.resourcesOf([
      ...hosts,
      { kind: 'HostedCluster', spec: { artifacts, images, workers, kubeadm: { ...kubeadm, patches } } },
    ]);
    await team.apply(resources.slice(0, -1));
    await change(resources.at(-1).spec);
    await reason('Ready');

    assert.match(await inside('get', 'nodes', '-l', 'tier=a'), /spare-1 /);
    await inside('run', 'probe', `--image=${PAUSE_IMAGE}`, '--command', '--', 'sh', '-c', 'echo hello; exec pause');
    await inside('wait', '--for=condition=Ready', 'pod/probe', '--timeout=120s');
    assert.equal(await inside('logs', 'probe'), 'hello\n');
    await eventually('cluster DNS', () =>
      inside(
        'exec',
        'probe',
        '--',
        'sh',
        '-c',
        'busybox nslookup kubernetes.default.svc.cluster.local && echo | busybox nc -w2 10.96.0.1 443',
      ),
    );
  });

  it('repairs drift outside and inside, and a lost record, and then leaves it alone', async () => {
    const { team, rig } = found;
    const { endpoint } = (await team.get('HostedCluster', NAME)).status;
    await inside('create', 'configmap', 'mark-first');
    await inside('-n', 'kube-system', 'delete', 'configmap', 'kubelet-config');
    await team.kubectl(
      'delete',
      `deployment/${NAME}-scheduler`,
      `configmap/${NAME}-refloat`,
      `secret/${NAME}-controllers`,
    );
    await eventually('the repair', () => inside('-n', 'kube-system', 'get', 'configmap', 'kubelet-config'));
    await settled();

    await team.kubectl('delete', `service/${NAME}-api`);
    await eventually('the Service', () => team.get('Service', `${NAME}-api`));
    await settled();
    assert.equal((await team.get('HostedCluster', NAME)).status.endpoint, endpoint);
    assert.match(await podsOf('scheduler'), /scheduler/);
    assert.deepEqual(await marks(), ['mark-first']);
    const applies = (await rig.runs('apply')).length;
    await sleep(10_000);
    assert.equal((await rig.runs('apply')).length, applies);
  });

  it('refuses a changed network, a downgrade and an unknown version, each by its path', async () => {
    const before = await podsOf('api-server');
    for (const [spec, wanted, message] of [
      [
        { network: { services: '10.97.0.0/16' } },
        'FieldConflict',
        /spec\.network\.services is "10\.97\.0\.0\/16", and was/,
      ],
      [{ network: null, version: '1.33.1' }, 'VersionDowngrade', /spec\.version is 1\.33\.1/],
      [{ version: '1.35.0' }, 'VersionUnknown', /spec\.version is 1\.35\.0.* 1\.33 or 1\.34/],
    ]) {
      await change(spec);
      assert.match(conditionOf(await reason(wanted)).message, message);
    }
    assert.equal(await podsOf('api-server'), before);
  });

  it('is upgraded to the next minor version in skew order, though its controller is killed midway', async () => {
    const { team, rig } = found;
    await inside('delete', 'pod', 'probe', '--now');
    await change({ version: NEXT_KUBERNETES_VERSION });
    await eventually('a second API server', async () => (await podsOf('api-server')).trim().includes('\n'));
    await rig.killController();
    await rig.startController();
    const { status } = await reason('Ready');

    assert.equal(status.version, NEXT_KUBERNETES_VERSION);
    assert.match(await inside('version'), /Server Version: v1\.34\.3/);
    assert.match(await inside('get', 'nodes'), /spare-1 +Ready .* v1\.34\.3/);
    const born = Object.fromEntries(
      (await team.list('Pod')).map(({ metadata, status }) => [
        metadata.labels['refloat.dev/module'],
        { at: metadata.creationTimestamp, status },
      ]),
    );
    const served = born['api-server'].status.conditions.find(({ type }) => type === 'Ready').lastTransitionTime;
    for (const module of ['controller-manager', 'scheduler']) assert.ok(born[module].at >= served, module);
  });

  it('is restored from a snapshot by a resource, with its worker still at work, and the CLI undoes that', async () => {
    const { team } = found;
    const large = join(found.lab.dir, 'large');
    writeFileSync(large, 'x'.repeat(900_000));
    for (const name of 'abcdef') await inside('create', 'configmap', `large-${name}`, `--from-file=${large}`);
    await team.apply([snapshotOf('good', REF)]);
    await team.reason('EtcdSnapshot', 'good', 'Stored', LONG);
    await inside('create', 'configmap', 'mark-later');
    await inside('run', 'later', `--image=${PAUSE_IMAGE}`);
    await inside('wait', '--for=condition=Ready', 'pod/later', '--timeout=120s');
    await team.apply([restoreOf('back', REF, { snapshot: 'good', ...confirming(REF) })]);
    await team.reason('EtcdRestore', 'back', 'Restored', LONG);

    assert.deepEqual(await marks(), ['mark-first']);
    const pods = () =>
      found.lab.spareHosts[0].sh('ctr -n k8s.io containers ls -q \'labels."io.kubernetes.pod.name"==later\'');
    await eventually('the kubelet to end the pod that the snapshot lacks', async () => (await pods()).trim() === '');
    await team.when('HostedCluster', NAME, (one) => one.status.restoredBy, LONG);
    await settled();
    assert.match(await found.cli(0, 'undo', NAME, '--yes'), /serves the data that restore-\S+ set aside/);
    assert.deepEqual(await marks(), ['mark-first', 'mark-later']);
    await settled();
  });

  it('tells that etcd has lost its volume, saves no snapshot of the empty cluster, and comes back by a restore', async () => {
    const { team, lab } = found;
    await lab.controlPlanes[0].sh(`mv ${volume}/data ${volume}/lost`);
    await team.kubectl('delete', 'pod', '-l', 'refloat.dev/module=etcd', '--now');
    await team.when('HostedCluster', NAME, ({ status }) => status.problems?.[0].code === 'HOSTED_DATA_LOST', LONG);
    assert.match(await found.cli(1, 'snapshot', 'save', NAME), /HOSTED_DATA_LOST/);

    await team.apply([restoreOf('again', REF, { snapshot: 'latest', ...confirming(REF) })]);
    const { status } = await team.reason('EtcdRestore', 'again', 'Restored', LONG);
    assert.match(status.operation.next.join(), /Reboot each worker/);
    assert.deepEqual(await marks(), ['mark-first']);
    await reason('Ready');
  });

  it('renews certificates before they end, and rolls the pods for that', async () => {
    const { team } = found;
    await change({ certificates: { lifetime: '150s' } });
    await reason('Ready');
    const [pod, secret] = [await podsOf('api-server'), await team.get('Secret', `${NAME}-api`)];
    await until(
      async () => (await team.get('Secret', `${NAME}-api`)).data['serving.crt'] !== secret.data['serving.crt'],
      { timeout: 150_000, interval: 500, what: 'a renewal' },
    );

    assert.ok(
      Date.now() < Date.parse(secret.metadata.annotations['refloat.dev/renew-at']) + 50_000,
      'the old one had ended',
    );
    await eventually('a new pod', async () => !(await podsOf('api-server')).includes(pod.split('\n')[0]));
    await change({ certificates: null });
    await reason('Ready');
    assert.deepEqual(await marks(), ['mark-first']);
  });

  it('is not deleted by a plan that was made before its record changed', async () => {
    const [operation] = /delete\S*-\d{8}-\S+/.exec(await found.cli(0, 'delete', NAME, '--detach'));
    await eventually('the plan', async () => /approval/.test(await found.cli(0, 'ops', 'show', operation)));
    const { record } = (await found.team.get('ConfigMap', `${NAME}-refloat`)).data;
    const write = (text) => found.team.patch('ConfigMap', `${NAME}-refloat`, { data: { record: text } });
    await write(JSON.stringify({ ...JSON.parse(record), clusterId: 'of-a-successor' }));
    await found.cli(0, 'ops', 'approve', operation);

    assert.match(await found.cli(2, 'ops', 'watch', operation), /PLAN_STALE/);
    await write(record);
    await settled();
    assert.deepEqual(await marks(), ['mark-first']);
  });

  it('leaves nothing behind but its snapshots when it is deleted, and frees its worker', async () => {
    const { team, rig, lab } = found;
    await team.remove('EtcdSnapshot', 'good');
    await team.remove('HostedCluster', NAME);
    await team.gone('HostedCluster', NAME, LONG);

    await eventually('the garbage collector', async () => assert.deepEqual(await found.leftovers(), []) ?? true);
    assert.equal((await team.get('Host', 'spare-1')).metadata.labels['refloat.dev/cluster'], undefined);
    assert.equal(await lab.spareHosts[0].sh('test -e /etc/kubernetes/kubelet.conf || echo free'), 'free\n');
    assert.match(readdirSync(join(rig.folderRoot, 'team/backups'), { recursive: true }).join(), /final-delete-/);
  });
});

onManagementCluster('a hosted cluster with three etcd members', {}, (found) => {
  const change = (spec) => found.team.patch('HostedCluster', NAME, { spec });
  const members = async () => (await found.team.list('Pod')).filter(({ metadata }) => /-etcd-/.test(metadata.name));
  const uids = async () => (await members()).map(({ metadata }) => metadata.uid);
  let volumes;

  it('comes up once a storage class and an image that were mistyped are corrected', async () => {
    const { team, rig } = found;
    volumes = await rig.management.addVolumes(3);
    const waitsAtEtcd = (test) =>
      until(async () => (await members()).filter(test).length === 3, { timeout: LONG, interval: 500 });
    await team.apply([
      hostedCluster(NAME, {
        images: { etcd: 'images.invalid/none:1' },
        etcd: { replicas: 3, storage: { className: 'typo' } },
      }),
    ]);
    await waitsAtEtcd(({ spec }) => !spec.nodeName);
    await change({ etcd: { storage: null } });
    await waitsAtEtcd(({ spec }) => spec.nodeName);
    await change({ images: { etcd: HOSTED_IMAGES.etcd } });
    await team.reason('HostedCluster', NAME, 'Ready', LONG);
  });

  it('restarts its members one at a time', async () => {
    const before = await uids();
    await change({ etcd: { extraArgs: { 'log-level': 'warn' } } });
    let fewest = 3;
    async function areAllNew() {
      const now = (await members()).filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
      fewest = Math.min(fewest, now.length);
      return now.filter(({ metadata }) => !before.includes(metadata.uid)).length === 3;
    }
    await until(areAllNew, { timeout: LONG, interval: 200 });
    assert.equal(fewest, 2);
    assert.doesNotMatch(await found.team.kubectl('get', 'pods', '-o', 'jsonpath={..restartCount}'), /[1-9]/);
    await found.team.reason('HostedCluster', NAME, 'Ready', LONG);
  });

  it('is restored while a member is down for good', async () => {
    const { team, lab } = found;
    await team.apply([snapshotOf('good', REF)]);
    await team.reason('EtcdSnapshot', 'good', 'Stored', LONG);
    await found.inside(NAME, 'create', 'configmap', 'later');
    const { spec } = await team.get('PersistentVolumeClaim', `data-${NAME}-etcd-0`);
    await lab.controlPlanes[0].sh(`chmod 0 ${volumes.find((path) => path.endsWith(spec.volumeName))}`);
    await team.kubectl('delete', 'pod', `${NAME}-etcd-0`, '--now');
    await team.reason('HostedCluster', NAME, 'Degraded', LONG);

    await team.apply([restoreOf('back', REF, { snapshot: 'good', ...confirming(REF) })]);
    await team.reason('EtcdRestore', 'back', 'Restored', LONG);
    assert.doesNotMatch(await found.inside(NAME, 'get', 'configmaps'), /later/);
  });
});
