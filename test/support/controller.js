// A controller under the chart's ServiceAccount, and a lab's documents as the resources of a namespace.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { mapWorkerPaths, referencesIn } from '../../dist/model/documents/references.js';
import { PLURALS } from '../../dist/model/management/names.js';
import { killProcesses, spawnRefloat, until } from '../lab/index.js';
import { resource } from '../lab/lab.js';
import { startManagementLab } from '../lab/management.js';
import { makeOperator, whenUp } from './operator.js';

const QUICKLY = ['--metrics=0', '--lease-duration=3s', '--monitor-interval=3s', '--retry-after=1s'];

export const conditionOf = (object, type = 'Ready') => object.status?.conditions?.find((one) => one.type === type);

export const snapshotOf = (name, cluster, spec) => resource('EtcdSnapshot', { name }, { clusterRef: cluster, ...spec });
export const restoreOf = (name, cluster, spec) => resource('EtcdRestore', { name }, { clusterRef: cluster, ...spec });
export const confirming = ({ name }, hours = 1) => ({
  confirm: { cluster: name, notAfter: new Date(Date.now() + hours * 3600_000).toISOString() },
});

/** Files become keys of the Secret `files`. Folders are linked into the namespace's own, as an administrator might. */
export function asResources(documents, folder) {
  const resources = structuredClone(documents);
  const keys = new Map();
  for (const { reference } of referencesIn(resources)) {
    if (!keys.has(reference.file)) keys.set(reference.file, `file-${keys.size}`);
    reference.secretRef = { name: 'files', key: keys.get(reference.file) };
    delete reference.file;
  }
  const data = Object.fromEntries([...keys].map(([file, key]) => [key, readFileSync(file, 'base64')]));
  const linked = mapWorkerPaths(resources, (path) => {
    const name = path.split('/').at(-1);
    mkdirSync(path, { recursive: true });
    mkdirSync(folder, { recursive: true });
    try {
      symlinkSync(path, join(folder, name));
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
    }
    return name;
  });
  return [{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'files' }, data }, ...linked];
}

function inNamespace(rig, namespace) {
  const { management } = rig;
  const pathOf = (kind, name = '') =>
    `${kind in PLURALS ? '/apis/refloat.dev/v1alpha1' : '/api/v1'}/namespaces/${namespace}/${PLURALS[kind] ?? `${kind.toLowerCase()}s`}/${name}`;
  async function send(method, path, body) {
    const { status, json } = await management.api(path, { method, body });
    assert.ok(status < 300, `${method} ${path}: ${json?.message}`);
    return json;
  }
  const space = {
    name: namespace,
    resourcesOf: (documents) => asResources(documents, join(rig.folderRoot, namespace)),
    kubectl: (...args) => management.kubectl(['--namespace', namespace, ...args]),
    apply: (objects) => management.apply(objects.map((one) => ({ ...one, metadata: { ...one.metadata, namespace } }))),
    create: (object) => send('POST', pathOf(object.kind), object),
    patch: (kind, name, body) => send('PATCH', pathOf(kind, name), body),
    annotate: (kind, name, key, value) =>
      space.patch(kind, name, { metadata: { annotations: { [`refloat.dev/${key}`]: value } } }),
    remove: (kind, name) => send('DELETE', pathOf(kind, name)),
    get: (kind, name) => send('GET', pathOf(kind, name)),
    list: async (kind) => (await send('GET', pathOf(kind))).items,
    gone: (kind, name, timeout = 60_000) =>
      until(async () => (await management.api(pathOf(kind, name))).status === 404, {
        timeout,
        interval: 100,
        what: `${kind} ${name} to go`,
      }),
    /** Waits until the object passes `test`, and gives it. A failure shows its status and the controller's log. */
    async when(kind, name, test, timeout = 60_000) {
      let object;
      const passes = async () => test((object = await space.get(kind, name)));
      await until(passes, { timeout, interval: 100, what: `${kind} ${name}: ${test}` }).catch((error) => {
        throw new Error(`${error.message}\n${JSON.stringify(object?.status, null, 1)}\n${rig.log().slice(-2500)}`);
      });
      return object;
    },
    /** Waits for Ready to have this reason, for the object as it now is. */
    reason: (kind, name, reason, timeout) =>
      space.when(
        kind,
        name,
        (one) => conditionOf(one)?.reason === reason && one.status.observedGeneration === one.metadata.generation,
        timeout,
      ),
  };
  return space;
}

/** `given` is a management cluster in place of the usual one, which runs no pod. */
export async function startRig(values, given) {
  const management = given ?? (await startManagementLab());
  const operator = makeOperator();
  const down = () => operator.down().finally(management.down);
  try {
    const { args, kubeconfig } = await management.install(values);
    const started = [];
    const rig = {
      management,
      operator,
      folderRoot: join(operator.dir, 'folders'),
      down: () => Promise.resolve(rig.client?.connection.close()).finally(down),
      log: () => started.map(({ output }) => output.stderr).join('\n'),
      /** With the chart's own arguments, and then these. */
      async startController(flags = [], variables = {}) {
        const all = [...args, ...QUICKLY, `--folder-root=${rig.folderRoot}`, ...flags, '-o', 'json'];
        const command = spawnRefloat(all, {
          env: { ...operator.env, KUBECONFIG: kubeconfig, ...variables },
          cwd: operator.dir,
        });
        started.push(command);
        rig.controller = await whenUp(command);
        rig.client ??= new Client({ connection: await Connection.connect({ address: rig.controller.address }) });
        return rig.controller;
      },
      killController: ({ child } = rig.controller) => killProcesses([{ pid: child.pid }]),
      async namespace(name) {
        await management.api('/api/v1/namespaces', { method: 'POST', body: { metadata: { name } } });
        return inNamespace(rig, name);
      },
      /** Every run of these workflows that Temporal has listed, oldest first. */
      async runs(...types) {
        const runs = [];
        for await (const run of rig.client.workflow.list())
          if (types.length === 0 || types.includes(run.type)) runs.push(run);
        return runs.sort((a, b) => a.startTime - b.startTime);
      },
    };
    return rig;
  } catch (error) {
    await down();
    throw error;
  }
}
