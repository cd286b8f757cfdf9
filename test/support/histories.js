import { Client, Connection } from '@temporalio/client';
import { run, tools } from '../lab/index.js';
import { whenUp } from './operator.js';

const decodePayloads = (key, value) => (key === 'data' ? Buffer.from(value, 'base64').toString() : value);

/** The history of a lab's last operation, or last of a `type`, as the `temporal` CLI shows it. With `decoded`, its payloads are text. */
export async function newestHistory(lab, { decoded = false, type } = {}) {
  const ui = await whenUp(lab.spawnRefloat('ui', '-o', 'json'));
  try {
    const { address } = ui;
    const connection = await Connection.connect({ address });
    const runs = [];
    for await (const execution of new Client({ connection }).workflow.list())
      if (execution.type === (type ?? execution.type)) runs.push(execution);
    await connection.close();
    const { workflowId, runId } = runs.sort((a, b) => b.startTime - a.startTime)[0];
    const show = ['workflow', 'show', '--address', address, '-w', workflowId, '-r', runId, '-o', 'json'];
    return JSON.parse(await run(tools.temporal, show, { env: lab.env }), decoded ? decodePayloads : undefined);
  } finally {
    ui.child.kill();
    await ui.done;
  }
}
