// A lab whose cluster is applied with quick health checks and autoHeal, and a worker that runs them.
import { readFileSync, writeFileSync } from 'node:fs';
import { Client, Connection } from '@temporalio/client';
import { parseAllDocuments, stringify } from 'yaml';
import { until } from '../lab/index.js';
import { expectExit } from './cluster.js';
import { whenUp } from './operator.js';

const QUICKLY = { interval: '1s', healAfter: '2s', healBackoff: '1s' };

/** Changes the spec of the cluster in the lab's file. */
export function changeSpec(lab, change) {
  const documents = parseAllDocuments(readFileSync(lab.file, 'utf8')).map((document) => document.toJS());
  Object.assign(documents.at(-1).spec, change);
  writeFileSync(lab.file, documents.map((document) => stringify(document)).join('---\n'));
}

async function connectTo({ address, namespace }) {
  return new Client({ connection: await Connection.connect({ address }), namespace });
}

/** Runs the workflow once for each input, on a worker of its own. Gives the reports, a refusal's too. */
export async function checkOnce(lab, ...inputs) {
  const worker = await whenUp(lab.spawnRefloat('worker', '-o', 'json'));
  const client = await connectTo(worker);
  const run = (input, index) =>
    client.workflow
      .execute('healthCheck', { workflowId: `once-${index}`, taskQueue: worker.taskQueue, args: [input] })
      .catch((error) => error.cause.details[0]);
  return Promise.all(inputs.map(run)).finally(() => {
    worker.child.kill();
    return client.connection.close();
  });
}

export async function startWatching(lab, healthCheck = {}) {
  const startWorker = () => whenUp(lab.spawnRefloat('worker', '-o', 'json'));
  changeSpec(lab, { autoHeal: true, healthCheck: { ...QUICKLY, ...healthCheck } });
  let worker = await startWorker();
  await expectExit(lab, 0, 'apply', '--yes');
  const client = await connectTo(worker);

  async function runsOf(query) {
    const runs = [];
    for await (const run of client.workflow.list({ query })) runs.push(run);
    return runs.sort((a, b) => a.startTime - b.startTime);
  }
  async function heals() {
    const reportOf = ({ workflowId, runId }) =>
      client.workflow.result(workflowId, runId).catch((error) => error.cause.details[0]);
    const runs = await runsOf('WorkflowId = "main-heal"');
    return Promise.all(runs.map(async (run) => ({ ...run, ...(run.closeTime && (await reportOf(run))) })));
  }
  const explain = async (error) => {
    const seen = (await heals()).map(({ type, outcome, findings, memo }) => ({ type, outcome, findings, memo }));
    throw new Error(`${error.message}\n${JSON.stringify(seen, null, 1)}\n${worker.output.stderr.slice(-2000)}`);
  };

  return {
    /** Oldest first. Those that have ended have their report's fields. */
    heals,
    healsEnded: (count, timeout = 45_000) =>
      until(
        async () => {
          const ended = (await heals()).filter(({ outcome }) => outcome);
          return ended.length >= count && ended;
        },
        { timeout, interval: 250, what: `${count} heals to end` },
      ).catch(explain),
    /** Waits until one run of the workflow has made this many further checks. */
    async checks(count) {
      const attempt = async () => {
        const [{ workflowId }] = await runsOf('WorkflowType = "healthCheck" AND ExecutionStatus = "Running"');
        return (await client.workflow.getHandle(workflowId).describe()).raw.pendingActivities[0].attempt;
      };
      const first = await until(attempt);
      await until(async () => (await attempt()) >= first + count, { timeout: 90_000, interval: 250 }).catch(explain);
    },
    async restartWorker() {
      const next = await startWorker();
      worker.child.kill('SIGKILL');
      worker = next;
    },
    stop: () => client.connection.close(),
  };
}
