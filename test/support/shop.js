// A namespace with one of everything that a partial restore treats differently, in a real Kubernetes cluster.
import assert from 'node:assert/strict';
import { delimiter } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../lab/index.js';
import { asYaml } from '../lab/management.js';
import { ensureKubernetes, tools } from '../lab/tools.js';
import { expectExit } from './cluster.js';

export const PASSWORD = 'correct horse';
export const base64 = (text) => Buffer.from(text).toString('base64');
export const object = (apiVersion, kind, metadata, rest) => ({ apiVersion, kind, metadata, ...rest });
export const apply = (lab, ...objects) => lab.kubectl(['apply', '-f', '-'], { input: asYaml(objects) });
export const get = async (lab, ...args) => JSON.parse(await lab.kubectl(['get', ...args, '-o', 'json']));

export const DEFINITION = object(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  { name: 'widgets.example.com' },
  {
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ],
    },
  },
);

const storage = { accessModes: ['ReadWriteOnce'], storageClassName: '' };

export const volume = (name) =>
  object(
    'v1',
    'PersistentVolume',
    { name },
    { spec: { ...storage, capacity: { storage: '1Gi' }, hostPath: { path: `/srv/${name}` } } },
  );

export const claim = (namespace, name) =>
  object(
    'v1',
    'PersistentVolumeClaim',
    { namespace, name },
    { spec: { ...storage, resources: { requests: { storage: '1Gi' } } } },
  );

/** What REFLOAT_PROGRAMS must name for built-in kinds to be decoded. */
export async function decoders() {
  return [(await ensureKubernetes()).dir, tools.etcd['3.5'].dir].join(delimiter);
}

export const isBound = async (lab, namespace, name) =>
  (await get(lab, '-n', namespace, 'pvc', name)).status.phase === 'Bound';

export async function openShop(lab, namespace) {
  lab.env.REFLOAT_PROGRAMS = await decoders();
  const running = lab.runPod(namespace, 'till');
  await apply(lab, DEFINITION, volume(`${namespace}-disk`));
  await running;
  await lab.kubectl([
    'patch',
    '-n',
    namespace,
    'serviceaccount',
    'default',
    '-p',
    '{"imagePullSecrets":[{"name":"pull"}]}',
  ]);
  await apply(
    lab,
    claim(namespace, 'stock'),
    object('example.com/v1', 'Widget', { namespace, name: 'blue' }, { spec: { size: 3 } }),
  );
  const { uid } = (await get(lab, '-n', namespace, 'widget', 'blue')).metadata;
  const ownerReferences = [{ apiVersion: 'example.com/v1', kind: 'Widget', name: 'blue', uid, controller: true }];
  await apply(
    lab,
    object('v1', 'Secret', { namespace, name: 'login', ownerReferences }, { data: { password: base64(PASSWORD) } }),
    object(
      'v1',
      'Service',
      { namespace, name: 'till' },
      { spec: { selector: { app: 'till' }, ports: [{ port: 80 }] } },
    ),
  );
  await until(() => isBound(lab, namespace, 'stock'), { timeout: 60_000, what: 'the claim to be bound' });
}

export async function deleteShop(lab, namespace) {
  await lab.kubectl(['delete', '--namespace', namespace, 'deployment,pod', '--all', '--grace-period=1']);
  await lab.kubectl(['delete', 'namespace', namespace]);
}

/** Reads and writes through the API server without pause while `action` runs, and asserts that no request failed. */
export async function underApiClient(lab, action) {
  const path = '/api/v1/namespaces/default/configmaps';
  const name = `client-${Date.now()}`;
  await lab.api(path, { method: 'POST', body: { metadata: { name } } });
  const answers = [];
  let isDone = false;
  const asking = (async () => {
    while (!isDone) {
      const request = { method: 'PATCH', body: { data: { turn: String(answers.length) } } };
      answers.push(await lab.api(`${path}/${name}`, request).then(({ status }) => status, String));
      await sleep(50);
    }
  })();
  const result = await action().finally(() => ((isDone = true), asking));
  assert.ok(answers.length > 10);
  assert.deepEqual([...new Set(answers)], [200]);
  return result;
}

export async function assertShopIsBack(lab, namespace) {
  const inShop = (...args) => get(lab, '-n', namespace, ...args);
  const [widget, secret, deployment] = await Promise.all([
    inShop('widget/blue'),
    inShop('secret/login'),
    inShop('deploy/till'),
  ]);
  assert.equal(widget.spec.size, 3);
  assert.equal(secret.data.password, base64(PASSWORD));
  assert.deepEqual(
    secret.metadata.ownerReferences.map(({ uid }) => uid),
    [widget.metadata.uid],
  );
  assert.deepEqual((await inShop('serviceaccount/default')).imagePullSecrets, [{ name: 'pull' }]);
  const sets = (await inShop('replicasets')).items;
  assert.deepEqual(
    sets.map(({ metadata }) => metadata.ownerReferences.map(({ uid }) => uid)),
    [[deployment.metadata.uid]],
  );
  await until(() => isBound(lab, namespace, 'stock'), { timeout: 60_000, what: 'the claim to be bound again' });
  assert.equal((await inShop('pvc/stock')).spec.volumeName, `${namespace}-disk`);
  const exec = ['exec', '--namespace', namespace, 'deployment/till', '--', 'busybox', 'echo', 'open'];
  assert.equal(await until(() => lab.kubectl(exec), { timeout: 120_000, what: 'the pod to run' }), 'open\n');
}

export async function bringsBackOnlyTheShop(lab) {
  const namespace = 'store';
  await openShop(lab, namespace);
  await expectExit(lab, 0, 'snapshot', 'save', '--name', 'open');
  await deleteShop(lab, namespace);
  await lab.kubectl(['create', 'configmap', 'made-since']);
  const untouched = async () => [
    await get(lab, 'configmap/made-since'),
    await lab.controlPlanes[0].sh('pidof etcd kube-apiserver'),
  ];
  const before = await untouched();

  const { names } = await expectExit(lab, 0, 'snapshot', 'diff', 'open');
  const lost = [
    'Deployment/store/till',
    'Secret/store/login',
    'PersistentVolumeClaim/store/stock',
    'Widget.example.com/store/blue',
  ];
  for (const name of ['Namespace/store', ...lost])
    assert.ok(names.comeBack.includes(name), `${name} in ${names.comeBack}`);
  assert.ok(names.vanish.includes('ConfigMap/default/made-since'));
  assert.doesNotMatch(JSON.stringify(names), /"(Lease|Event)\//);

  const restore = ['restore', '--snapshot', 'open', '--only', `namespace=${namespace}`, '--yes'];
  const { result, summary } = await underApiClient(lab, () => expectExit(lab, 0, ...restore));

  for (const name of lost) assert.ok(result.created.names.includes(name), `${name} in ${result.created.names}`);
  assert.match(summary, /not the data in volumes/);
  await assertShopIsBack(lab, namespace);
  assert.deepEqual(await untouched(), before);
}
