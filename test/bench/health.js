// One worker checks 100 clusters. They are one real cluster under 100 names, each with SSH connections of its own.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { startLoopbackLab } from '../lab/index.js';
import { whenUp } from '../support/operator.js';
import { memoryOf, processorMsOf } from './memory.js';
import { row, sum } from './sampling.js';

const { HEALTH_CLUSTERS = 100, HEALTH_SECONDS = 10, HEALTH_CHECKS = 30 } = process.env;
const [CLUSTERS, INTERVAL_SECONDS, CHECKS] = [HEALTH_CLUSTERS, HEALTH_SECONDS, HEALTH_CHECKS].map(Number);
/** By then every cluster has been surveyed, and the worker's heap has its size. */
const WARM_CHECKS = Math.ceil(CHECKS / 3);

function inputFor(lab, index) {
  const documents = lab.documents();
  const cluster = documents.at(-1);
  cluster.metadata.name = `cluster-${index}`;
  cluster.spec.healthCheck = { interval: `${INTERVAL_SECONDS}s` };
  // Hosts share a connection only when their SSH settings are the same.
  for (const { spec } of documents.slice(0, -1)) spec.ssh = { ...spec.ssh, connectTimeout: `${60 + index}s` };
  return { version: 1, documents, options: { watch: true } };
}

async function standing(handles, pid) {
  const runs = await Promise.all(handles.map((handle) => handle.describe()));
  const restarted = runs.filter(({ runId }, index) => runId !== handles[index].firstExecutionRunId);
  if (restarted.length > 0) throw new Error(`${restarted.length} healthy clusters were reported as changed.`);
  const checks = runs.map(({ raw }) => (raw.pendingActivities[0]?.attempt ?? 1) - 1);
  return {
    fewestChecks: Math.min(...checks),
    checks: sum(checks),
    events: sum(runs.map(({ historyLength }) => historyLength)),
    memory: memoryOf(pid, 'VmRSS'),
    processorMs: processorMsOf(pid),
  };
}

async function watchAll(lab, { address, namespace, taskQueue, child }) {
  const connection = await Connection.connect({ address });
  try {
    const { workflow } = new Client({ connection, namespace });
    const handles = [];
    for (let index = 0; index < CLUSTERS; index++) {
      const args = [inputFor(lab, index)];
      handles.push(await workflow.start('healthCheck', { workflowId: `health-${index}`, taskQueue, args }));
      await sleep((1000 * INTERVAL_SECONDS) / CLUSTERS);
    }
    const after = async (checks) => {
      for (;;) {
        const now = await standing(handles, child.pid);
        if (now.fewestChecks >= checks) return now;
        await sleep(1000 * INTERVAL_SECONDS);
      }
    };
    return [await after(WARM_CHECKS), await after(CHECKS)];
  } finally {
    await connection.close();
  }
}

export async function measure() {
  const lab = await startLoopbackLab({ tls: true });
  try {
    const [early, late] = await watchAll(lab, await whenUp(lab.spawnRefloat('worker', '-o', 'json')));
    const title = (what) => `${what}, ${CLUSTERS} clusters after ${CHECKS} checks`;
    const sooner = `after ${WARM_CHECKS}`;
    const perCheck = (late.processorMs - early.processorMs) / (late.checks - early.checks);
    return [
      row(title('History'), 'events', [late.events], sooner, [early.events], 1),
      row(title('Worker memory'), 'MB', [late.memory], sooner, [early.memory], 1.1),
      row(title('Worker memory'), 'MB', [late.memory], 'the limit', [500], 1),
      row("Worker's processor time for one check", 'ms', [perCheck], 'the first checks', [
        early.processorMs / early.checks,
      ]),
    ];
  } finally {
    await lab.down();
  }
}
