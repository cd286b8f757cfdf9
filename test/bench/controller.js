// 1,000 resources: 250 clusters of three Hosts each. The controller's queue is served by a worker that ends each apply at
// once, so what is timed is the controller, the API server and Temporal, and no host.
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { until } from '../lab/index.js';
import { resource } from '../lab/lab.js';
import { readProc } from '../lab/processes.js';
import { conditionOf, startRig } from '../support/controller.js';
import { row } from './sampling.js';

const { CONTROLLER_CLUSTERS = 250, CONTROLLER_EDITS = 200 } = process.env;
const [CLUSTERS, EDITS] = [CONTROLLER_CLUSTERS, CONTROLLER_EDITS].map(Number);
const FLAGS = ['--role=controller', '--lease-duration=15s', '--monitor-interval=1m'];
const QUIET_MS = 20_000;

function resourcesOf(name) {
  const secret = (key) => ({ secretRef: { name: 'ssh', key } });
  const ssh = { user: 'ops', privateKey: secret('key'), knownHosts: secret('hosts') };
  const hostOf = (index) =>
    resource('Host', { name: `${name}-${index}`, labels: { of: name } }, { address: `${name}-${index}.invalid`, ssh });
  return [...[1, 2, 3].map(hostOf), resource('EtcdCluster', { name }, { hostSelector: { matchLabels: { of: name } } })];
}

const isApplied = (one) =>
  conditionOf(one, 'Applied')?.status === 'True' && one.status.observedGeneration === one.metadata.generation;
const megabytes = (pid, field) =>
  (Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(readProc(pid, 'status'))[1]) * 1024) / 1e6;

/** From before the edit is sent until the time at which Temporal says that the workflow started. */
async function timeEdit(rig, team, index) {
  const name = `c${index % CLUSTERS}`;
  const sent = Date.now();
  await team.patch('EtcdCluster', name, { spec: { setAside: { keep: index + 1 } } });
  const { workflowId } = (await team.when('EtcdCluster', name, isApplied)).status.operation;
  return (await rig.client.workflow.getHandle(workflowId).describe()).startTime - sent;
}

async function countDuring(rig, work) {
  const counts = async () => [(await rig.management.writes()).length, (await rig.client.workflow.count()).count];
  await sleep(5000);
  const before = await counts();
  await work();
  await sleep(QUIET_MS);
  return (await counts()).map((count, index) => count - before[index]);
}

async function measureIn(rig) {
  const team = await rig.namespace('team');
  await team.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'ssh' },
    stringData: { key: 'unused', hosts: 'unused' },
  });
  for (let index = 0; index < CLUSTERS; index++) for (const one of resourcesOf(`c${index}`)) await team.create(one);
  await until(async () => (await team.list('EtcdCluster')).every(isApplied), { timeout: 600_000, interval: 2000 });

  const delays = [];
  for (let index = 0; index < EDITS; index++) delays.push(await timeEdit(rig, team, index));
  const at = (share) => [delays.toSorted((a, b) => a - b)[Math.ceil(share * EDITS) - 1]];
  const idle = await countDuring(rig, () => undefined);
  const peak = megabytes(rig.controller.child.pid, 'VmHWM');
  const restarted = await countDuring(rig, async () => {
    const { child, done } = rig.controller;
    child.kill('SIGTERM');
    await done;
    const { output } = await rig.startController(FLAGS);
    await until(() => /leads/.test(output.stderr));
  });
  const title = `${4 * CLUSTERS} resources`;
  return [
    row(`Edit to workflow start, 99th percentile, ${title}`, 'ms', at(0.99), 'the limit', [250], 1),
    row('The same, median', 'ms', at(0.5), 'the limit', [250]),
    row("The controller's peak memory, with no worker", 'MB', [peak], 'the limit', [300], 1),
    ...Object.entries({ 'while nothing changes': idle, 'at a restart': restarted }).map(([when, [writes, workflows]]) =>
      row(`API writes and new workflows ${when}`, 'in all', [writes + workflows], 'one', [1], 0),
    ),
  ];
}

export async function measure() {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const rig = await startRig();
  try {
    // Keeps Temporal up through the restart.
    rig.operator.spawnRefloat('ui');
    const { address, taskQueue } = await rig.startController(FLAGS);
    const connection = await NativeConnection.connect({ address });
    const workflowsPath = fileURLToPath(new URL('instant-workflows.js', import.meta.url));
    const worker = await Worker.create({ connection, taskQueue, workflowsPath });
    return await worker.runUntil(measureIn(rig)).finally(() => connection.close());
  } finally {
    await rig.down();
  }
}
