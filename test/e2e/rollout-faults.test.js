import assert from 'node:assert/strict';
import { rename, rm, writeFile } from 'node:fs/promises';
import { until } from '../lab/index.js';
import { APPLY, applyUnderWriter, assertClean, assertWhole, create, movesOf, onBlankHosts } from '../support/built.js';
import { pidsOf, runningHosts, takeCredentials } from '../support/built.js';
import { asColleague, assertExit, expectExit, findingOf } from '../support/cluster.js';
import { killRunner } from '../support/faults.js';
import { underWriter } from '../support/steady-writer.js';
import { resetTraps, stepsRun, stopAt } from '../support/step-traps.js';

let generation = 5000;
/** Arguments that no member has yet, so that each is out of date. */
const newArguments = () => ({ extraArgs: { 'snapshot-count': String(++generation) } });
const BROKEN = { extraArgs: { 'auto-compaction-mode': 'often' } };
const namesOf = (hosts) => hosts.map(({ name }) => name);
const spareOf = async (lab) => {
  const members = await runningHosts(lab);
  return lab.hosts.find((host) => !members.includes(host));
};

/** Waits until the command has begun (or with `done`, ended) a step for the `count`th time. */
function announces(command, step, { state = 'started', count = 1 } = {}) {
  const times = () =>
    command.output.stderr.split('\n').filter((line) => line.includes(state) && line.includes(step)).length;
  const ended = command.done.then((result) => times() >= count || assert.fail(result.stderr + result.stdout));
  return Promise.race([until(() => times() >= count, { timeout: 120_000, interval: 10, what: step }), ended]);
}

const begin = (lab, spec, ...flags) => (lab.describe(spec), lab.spawnRefloat(...APPLY, ...flags, '-o', 'json'));

/** The end of each move, and the middle of each that has several parts. */
const POINTS = [
  'issue certificates',
  'install etcd',
  'join as a learner',
  'start etcd',
  'catch up',
  'become a voter',
  'stay healthy',
  'leave the cluster',
  'stop etcd, and set its data aside',
  'hand leadership',
];

onBlankHosts('a rollout through a spare', { hosts: 4 }, (lab) => {
  before(() => create(lab(), { version: lab().newer, replicas: 3 }));
  beforeEach(() => resetTraps(lab()));

  it('goes on where it was when its worker is killed after each move, and repeats no change', async () => {
    const report = await underWriter(lab(), async () => {
      let command = begin(lab(), newArguments());
      for (const point of POINTS) {
        await announces(command, point, { state: 'done' });
        await killRunner(lab(), command);
        command = lab().spawnRefloat('ops', 'resume', '-o', 'json');
        await until(() => command.output.stderr.includes(point), { timeout: 60_000, what: 'the resumed operation' });
      }
      return assertExit(await command.done, 0);
    });
    await assertWhole(lab(), 3);
    await assertClean(lab());
    const steps = (await Promise.all(lab().hosts.map(stepsRun))).flat().map(({ step }) => step);
    for (const step of ['install-etcd', 'start-etcd', 'stop-etcd-and-set-its-data-aside'])
      assert.equal(steps.filter((one) => one === step).length, 3, step);
    assert.equal(movesOf(report).length, 12);
  });

  for (const point of ['install etcd', 'join as a learner', 'catch up', 'become a voter', 'leave the cluster']) {
    it(`is finished by a colleague when its worker never comes back after "${point}"`, async () => {
      await underWriter(lab(), async () => {
        const command = begin(lab(), newArguments());
        await announces(command, point, { state: 'done' });
        await killRunner(lab(), command);
        const colleague = asColleague(lab(), `colleague-${generation}`);
        findingOf(await expectExit(colleague, 2, ...APPLY), 'OPERATION_IN_PROGRESS');
        await expectExit(colleague, 0, ...APPLY, '--take-over');
        await lab().refloat('ops', 'abandon', '--yes');
      });
      await assertWhole(lab(), 3);
      await assertClean(lab());
    });
  }

  for (const point of ['install etcd', 'join as a learner', 'catch up', 'stay healthy', 'leave the cluster']) {
    it(`leaves three voters and no learner when it is cancelled at "${point}"`, async () => {
      await underWriter(lab(), async () => {
        const command = begin(lab(), { ...newArguments(), minReadySeconds: 3 });
        await announces(command, point);
        await lab().refloat('ops', 'cancel', '--detach');
        assert.equal(assertExit(await command.done, 1).code, 'CANCELLED');
      });
      await assertWhole(lab(), 3);
      await assertClean(lab());
    });
  }

  it('pauses with three voters, refuses another spec meanwhile, and takes that up after a cancel', async () => {
    const isPaused = async () => (await expectExit(lab(), 0, 'ops', 'show')).waitingFor === 'resume';
    await underWriter(lab(), async () => {
      const command = begin(lab(), { ...newArguments(), minReadySeconds: 0 });
      for (const count of [1, 2]) {
        await announces(command, 'join as a learner', { count });
        await expectExit(lab(), 0, 'ops', 'pause');
        await until(isPaused, { timeout: 60_000 });
        await assertWhole(lab(), 3);
        if (count === 1) await expectExit(lab(), 0, 'ops', 'resume', '--detach');
      }
      lab().describe(newArguments());
      findingOf(await expectExit(lab(), 2, ...APPLY), 'OPERATION_IN_PROGRESS');
      await lab().refloat('ops', 'cancel', '--detach');
      assertExit(await command.done, 1);
      await expectExit(lab(), 0, ...APPLY);
    });
    for (const host of await assertWhole(lab(), 3))
      assert.match(await host.sh('cat /etc/systemd/system/etcd.service.d/*.env'), new RegExp(`"${generation}"`));
  });

  it('takes out a new member that fails on the new settings, and stops', async () => {
    const before = await pidsOf(lab().hosts);
    const report = await applyUnderWriter(lab(), BROKEN, undefined, 1);
    assert.match(findingOf(report, 'MEMBER_STOPPED').log.join(), /often/);
    assert.deepEqual(await pidsOf(lab().hosts), before);
    await assertWhole(lab(), 3);
    await assertClean(lab());
  });

  it('refuses a spare that its peers cannot reach, and touches no member', async () => {
    const [before, spare] = [await pidsOf(lab().hosts), await spareOf(lab())];
    await spare.isolate([2380]);
    const report = assertExit(await begin(lab(), newArguments()).done.finally(spare.rejoin), 2);
    assert.equal(findingOf(report, 'PEER_UNREACHABLE').host, spare.name);
    assert.deepEqual(await pidsOf(lab().hosts), before);
    await assertClean(lab());
  });

  it('removes no voter while the learner is frozen, and removes the learner at the deadline', async () => {
    const [voters, spare] = [await runningHosts(lab()), await spareOf(lab())];
    // Cut off any sooner, the spare would be refused by the checks.
    const trap = await stopAt(spare, 'before', 'start etcd');
    await underWriter(lab(), async () => {
      const command = begin(lab(), newArguments(), '--timeout', 'start=15s');
      await trap.reached();
      await spare.isolate([2380]);
      await trap.release();
      findingOf(assertExit(await command.done, 1), 'MEMBER_STOPPED');
    }).finally(spare.rejoin);
    assert.deepEqual(namesOf(await assertWhole(lab(), 3)), namesOf(voters));
  });

  it('waits for a learner that has no name yet, and outlasts a reboot of its host', async () => {
    const spare = await spareOf(lab());
    const trap = await stopAt(spare, 'before', 'start etcd');
    await underWriter(lab(), async () => {
      const command = begin(lab(), newArguments());
      await trap.reached();
      assert.match(await lab().etcdctl(['member', 'list']), /unstarted/);
      await spare.reboot();
      assertExit(await command.done, 0);
    });
    await assertWhole(lab(), 3);
  });

  it('touches no member when the snapshot fails', async () => {
    const before = await pidsOf(lab().hosts);
    await rename(lab().store, `${lab().store}.away`);
    await writeFile(lab().store, 'not a folder');
    const report = await applyUnderWriter(lab(), newArguments(), undefined, 1).finally(async () => {
      await rm(lab().store);
      await rename(`${lab().store}.away`, lab().store);
    });
    assert.match(report.summary, /No snapshot could be taken/);
    assert.deepEqual(await pidsOf(lab().hosts), before);
    await assertClean(lab());
  });

  it('makes no further move once another member has died', async () => {
    const spare = await spareOf(lab());
    const trap = await stopAt(spare, 'after', 'start etcd');
    const voters = await runningHosts(lab());
    const command = begin(lab(), newArguments(), '--timeout', 'reconnect=5s');
    await trap.reached();
    await voters[1].killEtcd();
    await trap.release();
    findingOf(assertExit(await command.done, 1), 'ROLLOUT_INTERRUPTED');
    await voters[1].startEtcd();
    assert.deepEqual(namesOf(await assertWhole(lab(), 3)), namesOf(voters));
  });
});

onBlankHosts('a rollout in place', { hosts: 3 }, (lab) => {
  beforeEach(() => resetTraps(lab()));

  it('begins with a creation that a colleague finishes, its worker having died with one member started', async () => {
    const traps = await Promise.all(
      lab()
        .hosts.slice(1)
        .map((host) => stopAt(host, 'before', 'start etcd, as a new cluster')),
    );
    const command = begin(lab(), { version: lab().older, replicas: 3 });
    await Promise.all([
      ...traps.map((trap) => trap.reached()),
      until(lab().hosts[0].isEtcdRunning, { timeout: 60_000 }),
    ]);
    await killRunner(lab(), command);
    await expectExit(asColleague(lab(), 'colleague'), 0, ...APPLY, '--take-over');
    await lab().refloat('ops', 'abandon', '--yes');
    await takeCredentials(lab());
    await assertWhole(lab(), 3, lab().older);
    await assertClean(lab());
  });

  it('puts back a member that fails on the new version and settings, and touches no other', async () => {
    const before = await pidsOf(lab().hosts);
    const report = await applyUnderWriter(lab(), { ...BROKEN, version: lab().newer }, undefined, 1);
    const { host } = findingOf(report, 'MEMBER_STOPPED');
    const changed = (await pidsOf(lab().hosts)).flatMap((pid, index) =>
      pid === before[index] ? [] : lab().hosts[index].name,
    );
    assert.deepEqual(changed, [host]);
    await assertWhole(lab(), 3, lab().older);
    await assertClean(lab());
  });

  it('can be turned back while a member still runs the old version', async () => {
    await underWriter(lab(), async () => {
      const command = begin(lab(), { extraArgs: undefined, version: lab().newer, minReadySeconds: 5 });
      await announces(command, 'stay healthy');
      await lab().refloat('ops', 'cancel', '--detach');
      assertExit(await command.done, 1);
    });
    await assertWhole(lab(), 3);
    assert.equal(movesOf(await applyUnderWriter(lab(), { version: lab().older, minReadySeconds: 0 })).length, 1);
    await assertWhole(lab(), 3, lab().older);
  });

  it('needs a person when the quorum is lost between two moves', async () => {
    const command = begin(lab(), { ...newArguments(), minReadySeconds: 0 }, '--timeout', 'reconnect=3s');
    await announces(command, 'restart etcd');
    await expectExit(lab(), 0, 'ops', 'pause');
    await until(async () => (await expectExit(lab(), 0, 'ops', 'show')).waitingFor === 'resume', { timeout: 60_000 });
    for (const host of lab().hosts.slice(1)) await host.killEtcd();
    await expectExit(lab(), 0, 'ops', 'resume', '--detach');
    findingOf(assertExit(await command.done, 3), 'NO_QUORUM');
    await expectExit(lab(), 0, 'start', '--yes');
  });

  it('leaves no member down when its worker is killed during a restart', async () => {
    await underWriter(lab(), async () => {
      const command = begin(lab(), { version: lab().newer });
      await announces(command, 'restart etcd');
      await killRunner(lab(), command);
      await until(() => assertWhole(lab(), 3), { timeout: 30_000 });
      await expectExit(lab(), 0, 'ops', 'resume');
    });
    await assertWhole(lab(), 3, lab().newer);
    await assertClean(lab());
  });
});

onBlankHosts('a cluster of one', { hosts: 2 }, (lab) => {
  before(() => create(lab(), { version: lab().newer, replicas: 1 }));

  it('keeps its quorum when its roll is cancelled with two voters', async () => {
    await underWriter(lab(), async () => {
      const command = begin(lab(), { ...newArguments(), minReadySeconds: 20 });
      await announces(command, 'stay healthy');
      await lab().refloat('ops', 'cancel', '--detach');
      assertExit(await command.done, 1);
    });
    assert.deepEqual(namesOf(await assertWhole(lab(), 1)), ['etcd-1']);
  });

  it('moves to its spare with no outage', async () => {
    const { plan } = await applyUnderWriter(lab(), { minReadySeconds: 0 });
    assert.doesNotMatch(plan.warnings.join(), /serves nothing/);
    assert.deepEqual(namesOf(await assertWhole(lab(), 1)), ['etcd-2']);
  });
});
