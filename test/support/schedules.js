// Files with a schedule, and a look at Temporal and the store that does not go through Refloat.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { until } from '../lab/index.js';
import { whenUp } from './operator.js';

export const BACKUP_SCHEDULE = 'refloat.backup.main';

/** Rewrites a file of the lab with these fields under `backup`. */
export function writeBackup(lab, backup, name = 'refloat.yaml') {
  const documents = lab.documents();
  Object.assign(documents.at(-1).spec.backup, backup);
  return lab.writeFile(name, documents);
}

/** Keeps the embedded server up, with no worker, and gives a client of it. */
export async function holdTemporal(operator) {
  const ui = await whenUp(operator.spawnRefloat('ui', '-o', 'json'));
  const connection = await Connection.connect({ address: ui.address });
  const release = async () => {
    await connection.close();
    ui.child.kill();
    await ui.done;
  };
  return { client: new Client({ connection }), release };
}

export function storedNames(lab, cluster = 'main') {
  const folder = join(lab.store, cluster);
  const files = existsSync(folder) ? readdirSync(folder) : [];
  return files.flatMap((file) => /^([^.].*)\.json$/.exec(file)?.[1] ?? []).sort();
}

export const recordOn = (host) => JSON.parse(readFileSync(join(host.stateDir, 'record.json'), 'utf8'));

/** The report of a run, whether it was done or failed. */
export const reportOfRun = (client, workflowId) =>
  client.workflow
    .getHandle(workflowId)
    .result()
    .catch((error) => error.cause.details[0]);

/** Has the backup schedule fire now, and gives that run's report. */
export async function fire(client) {
  const schedule = client.schedule.getHandle(BACKUP_SCHEDULE);
  const runs = async () => (await schedule.describe()).info;
  const { numActionsTaken } = await runs();
  // Two runs of one second would share an id.
  await until(async () => Date.now() - ((await runs()).recentActions.at(-1)?.takenAt ?? 0) > 1100);
  await schedule.trigger('BUFFER_ONE');
  await until(async () => (await runs()).numActionsTaken > numActionsTaken);
  return reportOfRun(client, (await runs()).recentActions.at(-1).action.workflow.workflowId);
}
