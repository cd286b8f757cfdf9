// 50 clusters are backed up at once by shared workers, through a Temporal service that is no process of theirs.
import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { RefloatClient } from '../../dist/index.js';
import { connect, fill } from '../lab/etcd-data.js';
import { run, spawnRefloat, startLoopbackLab } from '../lab/index.js';
import { resource, withRole } from '../lab/lab.js';
import { makeOperator, whenUp } from '../support/operator.js';
import { memoryOf, processorMsOf } from './memory.js';
import { interleave, row, sum } from './sampling.js';
import { timed } from './trial.js';

const { FLEET_CLUSTERS = 50, FLEET_MIB = 20 } = process.env;
const [CLUSTERS, BYTES] = [Number(FLEET_CLUSTERS), FLEET_MIB * 1024 ** 2];

function documentsOfEach(lab) {
  const spec = { hostSelector: withRole('etcd'), backup: { store: { path: lab.store } } };
  const hosts = lab.documents().filter(({ kind }) => kind === 'Host');
  return hosts.map((host) => [host, resource('EtcdCluster', { name: `of-${host.metadata.name}` }, spec)]);
}

/** Gives the number that were not saved. */
async function saveAll(lab, client) {
  const save = async (documents) => (await client.start('snapshotSave', { documents })).report();
  const undone = (await Promise.all(documentsOfEach(lab).map(save))).filter(({ outcome }) => outcome !== 'done');
  for (const { findings } of undone) console.error(JSON.stringify(findings));
  return undone.length;
}

async function byWorkers(lab, { address, temporal }, count) {
  const taskQueue = `fleet-${Date.now()}`;
  const start = (index) => {
    const env = { ...lab.env, TEMPORAL_ADDRESS: address, REFLOAT_HOME: join(lab.dir, `worker-${index}`) };
    return whenUp(spawnRefloat(['worker', '--task-queue', taskQueue, '-o', 'json'], { env, cwd: lab.dir }));
  };
  const workers = await Promise.all([...Array(count).keys()].map(start));
  try {
    const pids = workers.map(({ child }) => child.pid);
    const before = sum(pids.map(processorMsOf));
    const { seconds, result: unsaved } = await timed(() => saveAll(lab, new RefloatClient(temporal, taskQueue)));
    const processor = (sum(pids.map(processorMsOf)) - before) / CLUSTERS;
    return {
      seconds,
      processor,
      saved: CLUSTERS - unsaved,
      memory: Math.max(...pids.map((pid) => memoryOf(pid, 'VmHWM'))),
    };
  } finally {
    for (const { child } of workers) child.kill();
    await Promise.all(workers.map(({ done }) => done));
  }
}

async function byEtcdctl(lab) {
  const save = (host) => lab.etcdctl(['snapshot', 'save', join(lab.store, `${host.name}.db`)], { host });
  const { seconds } = await timed(() => Promise.all(lab.hosts.map(save)));
  return { seconds };
}

async function trial(lab, { name, save }) {
  await rm(lab.store, { recursive: true, force: true });
  await mkdir(lab.store);
  await run('sync', []);
  const figures = await save();
  const sizes = readdirSync(lab.store, { recursive: true }).map((file) => statSync(join(lab.store, file)).size);
  assert.equal(
    sizes.filter((size) => size >= BYTES).length,
    figures.saved ?? CLUSTERS,
    `${name} stored too few whole snapshots.`,
  );
  return figures;
}

async function sample(lab, address, runs) {
  for (const host of lab.hosts) {
    const client = await connect(lab, host);
    await fill(client, BYTES).finally(() => client.close());
  }
  const connection = await Connection.connect({ address });
  const service = { address, temporal: new Client({ connection }) };
  const contenders = [
    { name: 'one', save: () => byWorkers(lab, service, 1) },
    { name: 'two', save: () => byWorkers(lab, service, 2) },
    { name: 'stock', save: () => byEtcdctl(lab) },
  ];
  return interleave(contenders, runs, (contender) => trial(lab, contender)).finally(() => connection.close());
}

export async function measure({ runs }) {
  const service = makeOperator();
  let lab;
  try {
    const { address } = await whenUp(service.spawnRefloat('ui', '-o', 'json'));
    lab = await startLoopbackLab({ hosts: CLUSTERS, apart: true });
    const { one, two, stock } = await sample(lab, address, runs);
    const title = (by) => `${CLUSTERS} backups of ${FLEET_MIB} MiB, ${by}`;
    return [
      row(title('one worker'), 's', one.seconds, '`etcdctl`, with no SSH', stock.seconds),
      row(title('two workers'), 's', two.seconds, 'one worker', one.seconds),
      row(
        'Backups asked for, both ways',
        'backups',
        [2 * CLUSTERS],
        'saved, at worst',
        [Math.min(...one.saved) + Math.min(...two.saved)],
        1,
      ),
      row('Worker memory, one worker', 'MB', one.memory, 'the limit', [500], 1),
      row('Worker memory, the larger of two', 'MB', two.memory, 'the limit', [500], 1),
      row("Workers' processor time for one backup, two workers", 'ms', two.processor, 'one worker', one.processor),
    ];
  } finally {
    await Promise.all([lab?.down(), service.down()]);
  }
}
