// The API outage of a restore, on three control-plane hosts.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { Agent } from 'node:https';
import { run, until } from '../lab/index.js';
import { adminConnection, isReady, send } from '../lab/kubeadm/client.js';
import { inParallel } from '../lab/run.js';
import { timed } from './trial.js';
import { longestGapDuring } from './writer.js';

const CONFIG_MAPS = '/api/v1/namespaces/bench/configmaps';
const FILL = { count: 500, bytes: 20 * 1024 };
const WRITE = { interval: 50, timeout: 2000 };
const PATIENT = { timeout: 300_000, interval: 1000 };

async function create(lab, name, data) {
  const { status, text } = await lab.api(CONFIG_MAPS, { method: 'POST', body: { metadata: { name }, data } });
  assert.equal(status, 201, text);
}

export async function fillCluster(lab) {
  await lab.runPod('bench', 'workload');
  await create(lab, 'writer');
  for (let index = 0; index < FILL.count; index++) {
    await create(lab, `fill-${index}`, { value: randomBytes(FILL.bytes / 2).toString('hex') });
  }
}

/** What one API server holds, but for the writer's own ConfigMap. */
async function contents(lab, host) {
  const { json } = await lab.api(`${CONFIG_MAPS}?fieldSelector=metadata.name!%3Dwriter`, { host, timeout: 60_000 });
  return json.items.map(({ metadata, data }) => [metadata.name, data]);
}

/** A restore brings back old statuses, so they count only once every kubelet and leader has renewed its lease. */
async function settle(lab) {
  const since = Date.now();
  const items = async (path) => (await lab.api(path)).json.items;
  await lab.awaitReady();
  async function leasesAreRenewed() {
    const leases = await items('/apis/coordination.k8s.io/v1/leases');
    const holders = [...lab.hosts.map(({ name }) => name), 'kube-controller-manager', 'kube-scheduler'];
    const renewed = leases.filter(({ spec }) => Date.parse(spec.renewTime) > since);
    return holders.every((name) => renewed.some(({ metadata }) => metadata.name === name));
  }
  await until(leasesAreRenewed, { ...PATIENT, what: 'the kubelets and leaders to renew their leases' });
  await until(async () => (await items('/api/v1/pods')).every(isReady), { ...PATIENT, what: 'all pods to be ready' });
}

async function apiOutageDuring(lab, action) {
  const connections = lab.controlPlanes.map((host) => ({
    ...adminConnection(host),
    agent: new Agent({ keepAlive: true }),
  }));
  const writers = connections.map((connection) => async (value) => {
    const options = { method: 'PATCH', body: { data: { value } }, timeout: WRITE.timeout };
    assert.equal((await send(connection, `${CONFIG_MAPS}/writer`, options)).status, 200);
  });
  try {
    return await longestGapDuring(action, { writers, interval: WRITE.interval });
  } finally {
    for (const { agent } of connections) agent.destroy();
  }
}

/** One save, and one checked restore of the serving cluster. Gives seconds. */
export async function kubeadmTrial(lab, contender) {
  await rm(lab.store, { recursive: true, force: true });
  await inParallel(lab.hosts, ({ sh }) => sh('rm -rf /var/lib/etcd.refloat /var/lib/etcd.old /var/tmp/snapshot.db'));
  await settle(lab);
  const expected = await contents(lab);
  await contender.save();
  await create(lab, 'after-snapshot');
  await run('sync', []);

  let restored;
  const outage = await apiOutageDuring(lab, async () => (restored = await timed(contender.restore)));
  await lab.awaitReady();
  for (const host of lab.controlPlanes) {
    assert.deepEqual(await contents(lab, host), expected, `${host.name} does not serve what the snapshot holds.`);
  }
  return { restore: restored.seconds, outage };
}
