// What tests do to a Kubernetes cluster that Refloat builds. Only its API and the hosts' disks are believed.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../lab/index.js';
import { adminConnection, isReady, send } from '../lab/kubeadm/client.js';
import { PAUSE_IMAGE } from '../lab/kubeadm/images.js';
import { slugOf, stepsRun } from './step-traps.js';

/** Changes the lab's file for good. `change` gets the last cluster's spec, and every document by name. */
export function changeFile(lab, change) {
  const documents = lab.documents();
  change(documents.at(-1).spec, Object.fromEntries(documents.map((document) => [document.metadata.name, document])));
  lab.documents = () => structuredClone(documents);
  lab.writeFile('refloat.yaml', documents);
}

export const nodesOf = async (lab, host) => (await lab.api('/api/v1/nodes', { host })).json.items;

/** Exactly these hosts are Nodes: Ready, schedulable, and on this version. */
export async function assertNodes(lab, hosts, version) {
  const nodes = await nodesOf(lab, hosts[0]);
  assert.deepEqual(
    nodes.map((node) => [
      node.metadata.name,
      isReady(node),
      Boolean(node.spec.unschedulable),
      node.status.nodeInfo.kubeletVersion,
    ]),
    hosts.map(({ name }) => [name, true, false, `v${version}`]),
  );
  for (const host of hosts.filter((one) => lab.controlPlanes.includes(one)))
    assert.equal(
      (await lab.api('/version', { host })).json.gitVersion,
      `v${version}`,
      `the API server on ${host.name}`,
    );
}

/** No permit, token, upload or mark is left. */
export async function assertNodesTidy(lab, hosts = lab.hosts) {
  for (const host of hosts) {
    const places = `${host.stateDir}/permit ${host.stateDir}/join ${host.stateDir}/files/*/*/bundle /usr/local/bin/.refloat-* /usr/bin/.refloat-*`;
    assert.equal(await host.sh(`ls -d ${places} 2>/dev/null || true`), '', `left behind on ${host.name}`);
  }
  const { items } = (await lab.api('/api/v1/namespaces/kube-system/secrets', { host: hosts[0] })).json;
  assert.deepEqual(
    items.filter(({ data }) => /Refloat/.test(atob(data.description ?? ''))),
    [],
  );
}

/** Runs a shell command in a pod of its own on that host, and gives the pod once `isDone`. */
export async function podOn(lab, host, name, script, isDone = isReady) {
  const containers = [{ name, image: PAUSE_IMAGE, command: ['sh', '-c', script] }];
  const spec = { nodeName: host.name, restartPolicy: 'OnFailure', terminationGracePeriodSeconds: 1, containers };
  const create = async () =>
    (await lab.api('/api/v1/namespaces/default/pods', { method: 'POST', body: { metadata: { name }, spec } }))
      .status === 201;
  await until(create, { what: `the pod ${name} to be created` });
  const pod = async () => (await lab.api(`/api/v1/namespaces/default/pods/${name}`)).json;
  return until(() => pod().then((one) => isDone(one) && one), {
    timeout: 90_000,
    interval: 500,
    what: `the pod ${name}`,
  });
}

export async function assertPodsReachEachOther(lab, one, other) {
  const { status } = await podOn(
    lab,
    one,
    'server',
    'echo hello >/tmp/index.html; exec busybox httpd -f -p 8080 -h /tmp',
  );
  const fetch = `until busybox wget -q -O - http://${status.podIP}:8080/ | busybox grep hello; do busybox sleep 1; done`;
  await podOn(lab, other, 'client', fetch, (pod) => pod.status.phase === 'Succeeded');
  assert.match(status.podIP, /^10\.244\./);
  await lab.kubectl(['delete', 'pod', 'server', 'client']);
}

/** Runs `action` while a client reads, trying each API server in turn. Gives how many reads no server answered. */
export async function whileReading(lab, action) {
  const connections = lab.controlPlanes.map(adminConnection);
  const tally = { answered: 0, unanswered: 0 };
  let isDone = false;
  const answers = (connection) =>
    send(connection, '/api/v1/namespaces/default', { timeout: 3000 }).then(
      ({ status }) => status === 200,
      () => false,
    );
  async function read() {
    for (; !isDone; await sleep(250)) {
      let isAnswered = false;
      for (const connection of connections) isAnswered ||= await answers(connection);
      tally[isAnswered ? 'answered' : 'unanswered']++;
    }
  }
  const reading = read();
  const result = await action().finally(() => ((isDone = true), reading));
  return { result, ...tally };
}

/** A name for each time that the step ran, since the traps were reset. */
export async function hostsThatRan(lab, step) {
  const each = lab.hosts
    .filter((host) => host.isOn())
    .map(async (host) => (await stepsRun(host)).filter((one) => one.step === slugOf(step)).map(() => host.name));
  return (await Promise.all(each)).flat();
}
