import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { killProcesses, startLoopbackLab } from '../lab/index.js';
import {
  assertAsBefore,
  assertExit,
  assertRestored,
  assertServes,
  expectExit,
  findingOf,
  moveOn,
  saveBase,
  setAsideOn,
} from '../support/cluster.js';
import * as faults from '../support/faults.js';
import { runnerPid } from '../support/processes.js';
import { QUICK_ETCD } from '../support/snapshots.js';
import { failAt, resetTraps, stepsRun } from '../support/step-traps.js';

const { RESTORE, restoreUpTo } = faults;

describe('a restore that cannot end well', function () {
  this.timeout(240_000);
  let lab;
  before(async () => {
    lab = await startLoopbackLab({ etcdEnv: QUICK_ETCD });
    await saveBase(lab);
  });
  after(() => lab?.down());

  /** Keeps etcd from starting on these hosts, until the function that it gives is called. */
  async function breakEtcd(hosts) {
    const settings = hosts.map(({ envFile }) => readFileSync(envFile, 'utf8'));
    await Promise.all(hosts.map((host, index) => host.writeEnvFile(`${settings[index]}ETCD_SNAPSHOT_COUNT=many\n`)));
    return () => Promise.all(hosts.map((host, index) => host.writeEnvFile(settings[index])));
  }

  it('an undo that fails is exit 3 with the state of each host, and start then mends it', async () => {
    const [first, second, third] = lab.hosts;
    const earlier = await moveOn(lab);
    await failAt(second, 'after', 'move the new data in');
    await failAt(second, 'before', 'put the old data back');

    const { hosts, findings } = await expectExit(lab, 3, ...RESTORE);

    assert.match(findings[1].message, /^While rolling back/);
    assert.match(hosts[1].state, /^held down.*earlier data is in /);
    await lab.awaitHealthy([first, third]);
    assert.deepEqual(await lab.dump(first), earlier.data);
    await resetTraps(lab);
    await expectExit(lab, 0, 'start', '--yes');
    await assertAsBefore(lab, earlier);
  });

  it('rolls back when the restored members never reach a quorum', async () => {
    const earlier = await moveOn(lab);
    for (const host of lab.hosts.slice(1)) await failAt(host, 'before', 'start etcd');

    await expectExit(lab, 1, ...RESTORE);

    assert.ok((await stepsRun(lab.hosts[0])).some(({ step }) => step === 'hold-and-kill-etcd-again'));
    await assertAsBefore(lab, earlier);
  });

  it('after the first quorum a failure keeps both sets of data, names the member and its log, and can be undone', async () => {
    const [first, , third] = lab.hosts;
    const earlier = await moveOn(lab);
    const mend = await breakEtcd([third]);

    const report = await expectExit(lab, 3, ...RESTORE).finally(mend);

    const { host, log } = findingOf(report, 'MEMBER_STOPPED');
    assert.equal(host, 'etcd-3');
    assert.match(log.join('\n'), /SNAPSHOT_COUNT/);
    assert.deepEqual(await lab.dump(first), lab.saved);
    assert.ok((await setAsideOn(third)).some((path) => path.includes(report.operation)));
    await expectExit(lab, 0, 'undo', '--yes');
    await assertServes(lab, earlier.data);
  });

  it('a restore killed midway is finished with --take-over, and the first one, on waking, changes nothing', async () => {
    const { earlier, colleague, woken } = await faults.isTakenOver(lab, faults.before('move the new data in'));

    assert.equal(assertExit(woken, 3).code, 'PERMIT_LOST');
    await expectExit(colleague, 0, 'undo', '--yes');
    await assertServes(lab, earlier.data);
  });

  it('a restore never wakes by itself, and one that was abandoned is taken over with no flag', async () => {
    const earlier = await moveOn(lab);
    const command = await restoreUpTo(lab, faults.after('start etcd'));
    await killProcesses([{ pid: runnerPid(lab) }]);
    await command.done;
    await command.release();
    const steps = await stepsRun(lab.hosts[0]);

    assert.equal((await expectExit(lab, 2, 'start', '--yes')).code, 'OPERATION_IN_PROGRESS');
    await expectExit(lab, 0, 'ops', 'list');
    assert.deepEqual(await stepsRun(lab.hosts[0]), steps);

    await expectExit(lab, 0, 'ops', 'abandon', '--yes');
    await expectExit(lab, 0, ...RESTORE);
    await assertRestored(lab, earlier);
    await expectExit(lab, 0, 'undo', '--yes');
    await assertServes(lab, earlier.data);
  });
});
