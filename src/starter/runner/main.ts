// The detached worker of one operation. It reads its Assignment on stdin, and ends when the workflow closes.
// A signal ends it at once: every step is safe against that, and `refloat ops resume` carries on.
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { awaitClose } from '../operations/history.js';
import { note } from '../cli/output.js';
import { findService } from '../temporal/service.js';
import { createWorker } from '../worker.js';
import type { Assignment } from './launch.js';
import { forgetOldOperations, runnerIdentity, runnerSeat } from './registry.js';
import { resourceSource } from '../../activities/local/resource-source.js';

const CLOSE_PATIENCE_MS = 3000;

/** With its REFLOAT_HOME deleted, nobody could find or stop this runner. */
async function awaitEviction(taskQueue: string): Promise<void> {
  while (runnerSeat(taskQueue).holder()?.pid === process.pid) await sleep(1000);
}

async function serve({ workflowId, runId, taskQueue, local, env }: Assignment): Promise<void> {
  Object.assign(process.env, env);
  note(`${new Date().toISOString()} INFO Runner ${process.pid} serves run ${runId}`);
  const source = resourceSource();
  if (source) await (await import('../../activities/management/source.js')).loadSecrets(source);
  const service = await findService({ local }, note);
  const host = await createWorker(service, { taskQueue, identity: runnerIdentity(), maxCachedWorkflows: 10 });
  await Promise.race([
    host.worker.run(),
    awaitClose(host.connection, service.namespace, { workflowId, runId }),
    awaitEviction(taskQueue),
  ]);
  await Promise.race([host.close(), sleep(CLOSE_PATIENCE_MS)]);
  forgetOldOperations();
}

void text(process.stdin).then(async (assignment) => {
  if (assignment !== '') await serve(JSON.parse(assignment) as Assignment);
  process.exit();
});
