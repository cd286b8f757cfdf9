import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureArtifacts } from '../lab/artifacts.js';
import { run, tools, until } from '../lab/index.js';
import { TOOLBOX_IMAGE } from '../lab/kubeadm/hosting.js';
import { describeHosts, resource, withRole } from '../lab/lab.js';
import { start } from '../lab/run.js';
import { makeChart } from '../support/charts.js';
import { conditionOf, confirming, restoreOf, snapshotOf } from '../support/controller.js';
import { configMapYaml, hostedCluster, LONG, onManagementCluster, refTo, scriptJob } from '../support/hosted.js';

const tenant = (name, labels) => hostedCluster(name, { etcdRef: { name: 'shared' } }, labels);
const plugin = (name, cluster, spec) => resource('ClusterPlugin', { name }, { clusterRef: refTo(cluster), ...spec });
const fleet = (name, spec) => resource('MultiClusterPlugin', { name }, spec);
const FLEET = { clusterSelector: { matchLabels: { fleet: 'a' } } };

const WIDGETS = `
apiVersion: example.test/v1
kind: Widget
metadata: { name: first, namespace: apps }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.test }
spec:
  group: example.test
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions: [{ name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object } } }]
---
{ apiVersion: v1, kind: Namespace, metadata: { name: apps } }
`;

onManagementCluster('tenants of a shared etcd, and their plugins', { spareHosts: 1 }, (found) => {
  const mapsIn = async (name) =>
    (await found.inside(name, 'get', 'configmaps', '-o', 'name')).match(/(?<=\/)mark-.*/g) ?? [];
  const statesOf = ({ status }) => Object.fromEntries(status.clusters.map(({ name, state }) => [name, state]));
  const remove = (kind, name) => found.team.remove(kind, name).then(() => found.team.gone(kind, name, LONG));

  /** etcdctl's flags and variables for the client of a Secret. */
  async function clientOf(secret, keys) {
    const { data } = await found.team.get('Secret', secret);
    const [CACERT, CERT, KEY] = keys.map((key) => {
      const file = join(found.lab.dir, `${secret}-${key}`);
      writeFileSync(file, data[key], 'base64');
      return file;
    });
    const ETCDCTL_ENDPOINTS = `https://${found.lab.spareHosts[0].address}:2379`;
    return { env: { ETCDCTL_ENDPOINTS, ETCDCTL_CACERT: CACERT, ETCDCTL_CERT: CERT, ETCDCTL_KEY: KEY } };
  }
  const asRoot = async (...args) =>
    run(tools.etcd['3.5'].etcdctl, args, await clientOf('shared-etcd-client', ['ca.crt', 'tls.crt', 'tls.key']));
  const keysOf = (name) => asRoot('get', '--prefix', '--keys-only', `/refloat/team/${name}/`);

  it("refuses to turn on authentication in an etcd that has another client's keys", async () => {
    const { team, lab } = found;
    const { path, newer } = await ensureArtifacts();
    const hosts = describeHosts(
      { ...lab, hosts: lab.spareHosts },
      (file) => file,
      () => 'spare',
    );
    const spec = {
      hostSelector: withRole('spare'),
      version: newer,
      artifacts: { path },
      extraArgs: { 'auto-compaction-retention': '10m' },
      hardware: { skip: ['fdatasync'] },
    };
    await team.apply(team.resourcesOf([...hosts, resource('EtcdCluster', { name: 'shared' }, spec)]));
    await team.reason('EtcdCluster', 'shared', 'Ready', LONG);
    await asRoot('put', '/theirs', 'x');
    await team.apply([tenant('t1', { fleet: 'a' })]);

    assert.match(
      conditionOf(await team.reason('HostedCluster', 't1', 'EtcdNotShareable', LONG)).message,
      /keys of other clients/,
    );
    assert.match(await asRoot('auth', 'status'), /Status: false/);
    await asRoot('del', '/theirs');
  });

  it('gives each tenant credentials that reach its own prefix alone', async () => {
    const { team } = found;
    await team.apply([tenant('t10', { fleet: 'a' })]);
    for (const name of ['t1', 't10']) await team.reason('HostedCluster', name, 'Ready', LONG);

    const t1 = await clientOf('t1-tenant', ['etcd-ca.crt', 'etcd.crt', 'etcd.key']);
    const read = (key) => run(tools.etcd['3.5'].etcdctl, ['get', '--keys-only', key], t1);
    const [own, other] = (await Promise.all(['t1', 't10'].map(keysOf))).map((keys) => keys.split('\n')[0]);
    assert.equal((await read(own)).trim(), own);
    await assert.rejects(read(other), /permission denied/);
  });

  it('installs manifests in order, prunes what a change drops, and uninstalls all but what was there before', async () => {
    const { team, inside } = found;
    await inside('t1', 'create', 'configmap', 'mark-theirs');
    const after = plugin('after', 't1', { manifests: configMapYaml('inner', 'apps'), dependsOn: ['widgets'] });
    await team.apply([after]);
    assert.match(
      conditionOf(await team.reason('ClusterPlugin', 'after', 'Waiting')).message,
      /widgets is installed first/,
    );
    const marks = ['theirs', 'dropped'].map((name) => configMapYaml(`mark-${name}`));
    await team.apply([plugin('widgets', 't1', { manifests: [WIDGETS, ...marks].join('---\n') })]);
    await team.reason('ClusterPlugin', 'after', 'Installed', LONG);
    assert.match(await inside('t1', '-n', 'apps', 'get', 'widgets'), /first/);

    await team.patch('ClusterPlugin', 'widgets', { spec: { manifests: [WIDGETS, marks[0]].join('---\n') } });
    await team.reason('ClusterPlugin', 'widgets', 'Installed', LONG);
    assert.deepEqual(await mapsIn('t1'), ['mark-theirs']);
    await Promise.all(['after', 'widgets'].map((name) => remove('ClusterPlugin', name)));
    assert.doesNotMatch(await inside('t1', 'get', 'namespaces,crds', '-o', 'name'), /apps|widgets/);
    assert.deepEqual(await mapsIn('t1'), ['mark-theirs']);
    await inside('t1', 'delete', 'configmap', 'mark-theirs');
  });

  it("shows a failed Job's last lines with no secret, runs again when corrected, and waits for its uninstall", async () => {
    const { team } = found;
    await team.apply([
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'licence' }, stringData: { key: 'open-sesame' } },
    ]);
    const env = [{ name: 'KEY', from: { secretRef: { name: 'licence', key: 'key' } } }];
    const uninstall = scriptJob('busybox sleep 3; kubectl delete configmap mark-job');
    await team.apply([
      plugin('job', 't1', { install: scriptJob('echo "$(echo key) is $KEY"; exit 7', env), uninstall }),
    ]);
    const { status } = await team.reason('ClusterPlugin', 'job', 'PluginFailed', LONG);
    assert.match(status.operation.findings[0].message, /main exited with 7/);
    assert.deepEqual(status.operation.findings[0].log, ['key is [hidden]']);

    const script = 'test ! -e /var/run/secrets; test "$(busybox id -u)" != 0; kubectl create configmap mark-job';
    await team.patch('ClusterPlugin', 'job', { spec: { install: scriptJob(script) } });
    await team.reason('ClusterPlugin', 'job', 'Installed', LONG);
    assert.deepEqual(await mapsIn('t1'), ['mark-job']);
    await remove('ClusterPlugin', 'job');
    assert.deepEqual(await mapsIn('t1'), []);
    await team.remove('Secret', 'licence');
  });

  it('installs, upgrades and uninstalls a chart', async () => {
    const { team, inside, lab } = found;
    const data = { chart: readFileSync((await makeChart(lab.dir)).archive, 'base64') };
    const helm = {
      archive: { secretRef: { name: 'greeter', key: 'chart' } },
      namespace: 'greet',
      image: TOOLBOX_IMAGE,
      values: 'text: hello',
    };
    await team.apply([
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'greeter' }, data },
      plugin('greeter', 't10', { helm }),
    ]);
    const greeting = () =>
      inside('t10', '-n', 'greet', 'get', 'configmap', 'greeting', '--ignore-not-found', '-o', 'jsonpath={.data.text}');
    await team.reason('ClusterPlugin', 'greeter', 'Installed', LONG);
    assert.equal(await greeting(), 'hello');

    await team.patch('ClusterPlugin', 'greeter', { spec: { helm: { values: 'text: $(bye)' } } });
    await team.reason('ClusterPlugin', 'greeter', 'Installed', LONG);
    assert.equal(await greeting(), '$(bye)');
    await remove('ClusterPlugin', 'greeter');
    assert.equal(await greeting(), '');
    await team.remove('Secret', 'greeter');
  });

  it('gives one Job the kubeconfigs of two clusters', async () => {
    const each = (verb) =>
      scriptJob(`for c in $CLUSTERS; do kubectl --kubeconfig /etc/cluster/$c/config ${verb} configmap mark-$c; done`);
    await found.team.apply([
      fleet('mesh', { clusters: ['t1', 't10'], mode: 'Together', install: each('create'), uninstall: each('delete') }),
    ]);
    await found.team.reason('MultiClusterPlugin', 'mesh', 'Installed', LONG);

    assert.deepEqual([await mapsIn('t1'), await mapsIn('t10')], [['mark-t1'], ['mark-t10']]);
    await remove('MultiClusterPlugin', 'mesh');
    assert.deepEqual([await mapsIn('t1'), await mapsIn('t10')], [[], []]);
  });

  it('stops its batches at a failure, goes on when retried, and follows the labels of clusters that come and go', async () => {
    const { team, inside } = found;
    const when = (states) =>
      team.when('MultiClusterPlugin', 'all', (one) => JSON.stringify(statesOf(one)) === JSON.stringify(states), LONG);
    await team.apply([
      fleet('all', { ...FLEET, manifests: [configMapYaml('needy', 'later'), configMapYaml('mark-all')].join('---\n') }),
    ]);
    await team.reason('MultiClusterPlugin', 'all', 'PluginFailed', LONG);
    await when({ t1: 'Failed', t10: 'Pending' });

    for (const name of ['t1', 't10']) await inside(name, 'create', 'namespace', 'later');
    assert.deepEqual(await mapsIn('t10'), []);
    await team.annotate('MultiClusterPlugin', 'all', 'retry', '1');
    await when({ t1: 'Installed', t10: 'Installed' });
    await team.patch('MultiClusterPlugin', 'all', { spec: { manifests: configMapYaml('mark-all') } });
    await team.apply([tenant('t2', { fleet: 'a' })]);
    await team.patch('HostedCluster', 't10', { metadata: { labels: { fleet: 'b' } } });
    await when({ t1: 'Installed', t2: 'Installed' });
    assert.deepEqual(await Promise.all(['t1', 't10', 't2'].map(mapsIn)), [['mark-all'], [], ['mark-all']]);
  });

  it("restores one tenant and leaves another's keys, pods and watches as they are", async () => {
    const { team, inside, lab } = found;
    await team.apply([snapshotOf('good', refTo('t1'))]);
    await team.reason('EtcdSnapshot', 'good', 'Stored', LONG);
    for (const name of ['t1', 't10']) await inside(name, 'create', 'configmap', 'mark-later');
    const state = async () => [
      await inside('t10', 'get', 'configmap', 'mark-later', '-o', 'yaml'),
      await team.kubectl('get', 'pods', '-l', 'refloat.dev/hosted=t10', '-o', 'jsonpath={..uid} {..restartCount}'),
    ];
    const before = await state();
    const watch = start(lab.programs.kubectl, ['get', '--raw', '/api/v1/namespaces/default/configmaps?watch=1'], {
      env: { HOME: lab.dir, KUBECONFIG: join(lab.dir, 't10.kubeconfig') },
    });
    try {
      await team.apply([restoreOf('back', refTo('t1'), { snapshot: 'good', ...confirming({ name: 't1' }) })]);
      await team.reason('EtcdRestore', 'back', 'Restored', LONG);
      await inside('t10', 'create', 'configmap', 'mark-watched');
      await until(() => watch.output.stdout.includes('mark-watched'), { what: 'the same watch to go on' });
    } finally {
      watch.child.kill();
    }
    assert.deepEqual(await mapsIn('t1'), ['mark-all']);
    assert.deepEqual(await state(), before);
  });

  it("refuses another tenant's snapshot unless that is meant", async () => {
    const file = (await found.team.get('EtcdSnapshot', 'good')).status.stored.location;
    assert.match(await found.cli(2, 'restore', 't2', '--snapshot', file, '--yes'), /SNAPSHOT_OF_OTHER_CLUSTER/);
  });

  it("deletes t1's keys, user and role, and none of t10's or t2's, and lets go of a plugin whose cluster is gone", async () => {
    const { team } = found;
    await team.apply([plugin('stranded', 't1', { install: scriptJob('true'), uninstall: scriptJob('false') })]);
    await team.reason('ClusterPlugin', 'stranded', 'Installed', LONG);
    await team.remove('EtcdCluster', 'shared');
    assert.match(
      conditionOf(await team.reason('EtcdCluster', 'shared', 'Deleting')).message,
      /still keeps its data here/,
    );
    await remove('HostedCluster', 't1');
    await remove('ClusterPlugin', 'stranded');

    assert.equal(await keysOf('t1'), '');
    for (const kind of ['user', 'role']) assert.equal((await asRoot(kind, 'list')).match(/^refloat-/gm).length, 2);
    assert.deepEqual([await mapsIn('t10'), await mapsIn('t2')], [['mark-later', 'mark-watched'], ['mark-all']]);
  });

  it('lets its namespace be deleted with all that is in it', async () => {
    await found.rig.management.kubectl(['delete', 'namespace', 'team', '--timeout=240s']);
    assert.equal((await found.rig.management.api('/api/v1/namespaces/team')).status, 404);
  });
});
