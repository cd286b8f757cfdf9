// Records the histories that test/replay/histories lacks, by running each operation for real.
import { Client, Connection } from '@temporalio/client';
import { existsSync, writeFileSync } from 'node:fs';
import { killProcesses, run, startLoopbackLab, tools } from '../lab/index.js';
import { checkout } from '../lab/tools.js';
import { expectExit, saveBase } from '../support/cluster.js';
import * as faults from '../support/faults.js';
import { runnerPid } from '../support/processes.js';
import { QUICK_ETCD } from '../support/snapshots.js';
import { whenUp } from '../support/operator.js';
import { failAt, resetTraps } from '../support/step-traps.js';

const { RESTORE } = faults;

/** In order, on one cluster. The last operation of each is recorded. */
const SCENARIOS = {
  'snapshot-save': (lab) => expectExit(lab, 0, 'snapshot', 'save'),
  'restore-refused': (lab) => expectExit(lab, 2, 'restore', '--snapshot', 'missing', '--yes'),
  async 'restore-approved'(lab) {
    const { operation } = await expectExit(lab, 0, 'restore', '--snapshot', 'base', '--detach');
    await expectExit(lab, 0, 'ops', 'approve');
    await expectExit(lab, 0, 'ops', 'watch', operation);
  },
  undo: (lab) => expectExit(lab, 0, 'undo', '--yes'),
  'restore-cancelled': (lab) => faults.rollsBackOnCancel(lab, faults.after('set data aside')),
  async 'restore-rolled-back'(lab) {
    for (const host of lab.hosts) await failAt(host, 'before', 'start etcd');
    await expectExit(lab, 1, ...RESTORE);
  },
  async 'start-after-abandon'(lab) {
    const command = await faults.restoreUpTo(lab, faults.after('move the new data in'));
    await killProcesses([{ pid: runnerPid(lab) }]);
    await command.done;
    await expectExit(lab, 0, 'ops', 'abandon', '--yes');
    await expectExit(lab, 0, 'start', '--yes');
  },
  'member-replace': (lab) => expectExit(lab, 0, 'member', 'replace', 'etcd-2', '--yes'),
};

async function newestHistory(lab, address) {
  const connection = await Connection.connect({ address });
  const runs = [];
  for await (const execution of new Client({ connection }).workflow.list()) runs.push(execution);
  await connection.close();
  const { workflowId, runId } = runs.sort((a, b) => b.startTime - a.startTime)[0];
  const show = ['workflow', 'show', '--address', address, '-w', workflowId, '-r', runId, '-o', 'json'];
  return JSON.parse(await run(tools.temporal, show, { env: lab.env }));
}

/** One event a line, with nothing that names the checkout. */
function format({ events }) {
  const lines = events.map((event) =>
    JSON.stringify(event, (key, value) => (key === 'stackTrace' ? undefined : value)),
  );
  return `{"events":[\n${lines.join(',\n').replaceAll(checkout, '')}\n]}\n`;
}

const lab = await startLoopbackLab({ etcdEnv: QUICK_ETCD });
try {
  const { address } = await whenUp(lab.spawnRefloat('ui', '-o', 'json'));
  await saveBase(lab);
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    await resetTraps(lab);
    await scenario(lab);
    const file = new URL(`histories/${name}.json`, import.meta.url);
    if (existsSync(file)) continue;
    writeFileSync(file, format(await newestHistory(lab, address)));
    console.log(`Recorded ${name}.`);
  }
} finally {
  await lab.down();
}
