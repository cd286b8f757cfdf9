import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { toMilliseconds } from '../../model/units.js';
import { endUse } from './leases.js';
import { OWNER_FILE, scratchRoot } from './scratch.js';

const SWEEP_MS = toMilliseconds('10m');
/** For a folder whose run Temporal does not know: another service's, a forgotten one, or a killed `snapshot verify`. */
const LONG_DEAD_MS = toMilliseconds('2d');

async function statusOf(client: Client, folder: string): Promise<string> {
  const owner = JSON.parse(await readFile(join(folder, OWNER_FILE), 'utf8')) as { workflowId: string; runId: string };
  return (await client.workflow.getHandle(owner.workflowId, owner.runId).describe()).status.name;
}

/** Temporal being out of reach says nothing of a run. */
function unlessUnknown(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT' || ['SyntaxError', 'WorkflowNotFoundError'].includes(error.name)) return undefined;
  throw error;
}

async function isAbandoned(client: Client, folder: string): Promise<boolean> {
  const status = await statusOf(client, folder).catch(unlessUnknown);
  return status === undefined ? Date.now() - (await stat(folder)).mtimeMs > LONG_DEAD_MS : status !== 'RUNNING';
}

/** Removes the plain snapshots of operations that were terminated, or that another worker ended. It never fails. */
export async function sweepScratch(client: Client): Promise<void> {
  const found = await readdir(scratchRoot(), { withFileTypes: true }).catch(() => []);
  for (const { name } of found.filter((one) => one.isDirectory())) {
    if (await isAbandoned(client, join(scratchRoot(), name)).catch(() => false))
      await endUse(name).catch(() => undefined);
  }
}

/** Sweeps now and from time to time. Gives the function that stops it. */
export function keepSweeping(client: Client): () => void {
  void sweepScratch(client);
  const timer = setInterval(() => void sweepScratch(client), SWEEP_MS).unref();
  return () => clearInterval(timer);
}
