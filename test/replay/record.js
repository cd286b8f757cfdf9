// Records the histories that test/replay/histories lacks, by running each operation for real.
import { existsSync, writeFileSync } from 'node:fs';
import { killProcesses, startLoopbackLab } from '../lab/index.js';
import { checkout } from '../lab/tools.js';
import { expectExit, saveBase } from '../support/cluster.js';
import * as faults from '../support/faults.js';
import { runnerPid } from '../support/processes.js';
import { QUICK_ETCD } from '../support/snapshots.js';
import { newestHistory } from '../support/histories.js';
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

/** One event a line, with nothing that names the checkout. */
function format({ events }) {
  const lines = events.map((event) =>
    JSON.stringify(event, (key, value) => (key === 'stackTrace' ? undefined : value)),
  );
  return `{"events":[\n${lines.join(',\n').replaceAll(checkout, '')}\n]}\n`;
}

const lab = await startLoopbackLab({ etcdEnv: QUICK_ETCD });
try {
  await saveBase(lab);
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    await resetTraps(lab);
    await scenario(lab);
    const file = new URL(`histories/${name}.json`, import.meta.url);
    if (existsSync(file)) continue;
    writeFileSync(file, format(await newestHistory(lab)));
    console.log(`Recorded ${name}.`);
  }
} finally {
  await lab.down();
}
