import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Informer } from '../../src/activities/management/informer.js';
import { ManagementApi } from '../../src/activities/management-api/api.js';
import { refloat, until } from '../lab/index.js';
import { resource } from '../lab/lab.js';
import { CHART, startManagementLab, SYSTEM_NAMESPACE } from '../lab/management.js';
import { checkout } from '../lab/tools.js';

describe('the CRDs and the chart, on a real API server', function () {
  this.timeout(120_000);
  let lab;
  before(async () => {
    lab = await startManagementLab();
    await lab.kubectl(['apply', '--server-side', '-f', '-'], { input: (await refloat(['crds'])).stdout });
    await lab.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
    await lab.kubectl(['apply', '-f', join(checkout, 'examples/resources')]);
  });
  after(() => lab?.down());

  const pathOf = (name) => `/apis/refloat.dev/v1alpha1/namespaces/default/${name}?fieldValidation=Strict`;
  const patch = (name, spec) => lab.api(pathOf(name), { method: 'PATCH', body: { spec } });

  it('fill in defaults, explain their fields, print columns and scale', async () => {
    await lab.kubectl(['scale', 'rfe/main', '--replicas=5']);
    const { spec } = (await lab.api(pathOf('etcdclusters/main'))).json;
    assert.deepEqual([spec.replicas, spec.deletionPolicy, spec.minReadySeconds], [5, 'Retain', 10]);
    assert.match(await lab.kubectl(['get', 'refloat']), /READY +REASON +SERVERS +HEALTHY +VERSION/);
    await until(async () => /within a day/.test(await lab.kubectl(['explain', 'rfr.spec.confirm'])));
  });

  for (const [what, name, spec, message] of [
    ['an even size', 'etcdclusters/main', { replicas: 4 }, /must be odd/],
    [
      'two stores',
      'etcdclusters/main',
      { backup: { store: { s3: { bucket: 'bucket' } } } },
      /exactly one of path and s3/,
    ],
    ['a changed restore', 'etcdrestores/back-to-monday', { snapshot: 'latest' }, /cannot be changed/],
    [
      "a snapshot's new cluster",
      'etcdsnapshots/monday',
      { clusterRef: { name: 'other' } },
      /clusterRef cannot be changed/,
    ],
    [
      'a reference to a file',
      'hosts/etcd-1',
      { ssh: { password: { file: '/etc/shadow' } } },
      /unknown field.*password.file/,
    ],
    [
      "another namespace's Secret",
      'hosts/etcd-1',
      { ssh: { privateKey: { secretRef: { namespace: 'x' } } } },
      /unknown field/,
    ],
    ["the worker's own ssh", 'hosts/etcd-1', { ssh: { transport: 'system' } }, /unknown field/],
  ]) {
    it(`refuse ${what}`, async () => assert.match((await patch(name, spec)).json.message, message));
  }

  it('refuse a confirm for another cluster, and a name too long for a label', async () => {
    const confirm = { cluster: 'other', notAfter: '2027-01-04T09:00:00Z' };
    const spec = { clusterRef: { kind: 'EtcdCluster', name: 'main' }, snapshot: 'latest', confirm };
    const body = resource('EtcdRestore', { name: 'r'.repeat(64) }, spec);
    const { message } = (await lab.api(pathOf('etcdrestores'), { method: 'POST', body })).json;
    assert.match(message, /confirm.cluster must be/);
    assert.match(message, /at most 63/);
  });

  it('are watched again after 410 Gone, with nothing missed', async () => {
    const { KubeConfig } = await import('@kubernetes/client-node');
    const config = new KubeConfig();
    config.loadFromFile(lab.kubeconfig);
    const api = new ManagementApi(config);
    const { list } = api;
    // The first listing claims a version from before the server's memory.
    api.list = async (...args) => ((api.list = list), { ...(await api.list(...args)), resourceVersion: '1' });
    const heard = [];
    const listener = {
      replace: (all) => heard.push(all.length),
      put: ({ spec }) => heard.push(spec.failureDomain),
      warn: (text) => heard.push(text),
    };
    await new Informer(api, { kind: 'Host', selectors: {} }, listener).start();
    await until(() => heard.length === 3);
    await patch('hosts/etcd-1', { failureDomain: 'rack-b' });
    await until(() => heard.length === 4);
    assert.match(heard.join(), /^3,.*too old resource version.*,3,rack-b$/);
  });

  it('passes helm lint, and its pods are accepted under the restricted policy', async () => {
    const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
    await lab.api('/api/v1/namespaces', { method: 'POST', body: { metadata: { name: SYSTEM_NAMESPACE, labels } } });
    const everything =
      'replicas=3,namespaces={default},watchFilter=1,folders.existingClaim=b,temporal.address=t:7233,temporal.tlsSecret=t,temporal.apiKeySecret=k';
    for (const values of [[], ['--set', everything]]) {
      assert.match(await lab.helm(['lint', '--strict', CHART, ...values]), /0 chart\(s\) failed/);
      const input = await lab.helm(['template', 'refloat', CHART, '--namespace', SYSTEM_NAMESPACE, ...values]);
      const accepted = await lab.kubectl(['create', '--dry-run=server', '--warnings-as-errors', '-f', '-'], { input });
      assert.match(accepted, /deployment.apps\/refloat created/);
    }
    await assert.rejects(lab.helm(['template', 'refloat', CHART, '--set', 'replicas=2']), /needs temporal.address/);
  });
});
