// Faults to inject into a restore, and the points to inject them at. `make test` runs a sample, `make e2e` all.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { killProcesses, until } from '../lab/index.js';
import {
  asColleague,
  assertAsBefore,
  assertExit,
  assertRestored,
  expectExit,
  fileWith,
  moveOn,
  setAsideOn,
} from './cluster.js';
import { runnerPid, temporalPid } from './processes.js';
import { failAt, stepsRun, stopAt } from './step-traps.js';

export const RESTORE = ['restore', '--snapshot', 'base', '--yes', '--timeout', 'heartbeat=3s'];

/** The journal steps of a restore, in order. */
export const STEPS = [
  'build the new data beside the old',
  'hold etcd down',
  'kill etcd',
  'set data aside',
  'move the new data in',
  'start etcd',
  'lift the hold',
  'remove working files',
];

/** Steps that pass no journal, so that a fault can only be aimed at the moment when the CLI announces them. */
const ANNOUNCED = [
  'take the permit',
  'check that the plan still holds',
  'copy the snapshot',
  'take a last look before stopping',
  'wait for the restored cluster',
  'make a probe write',
];

export const before = (step) => ({ when: 'before', step });
export const after = (step) => ({ when: 'after', step });
export const around = (step) => ({ when: 'around', step });
export const POINTS = [...STEPS.flatMap((step) => [before(step), after(step)]), ...ANNOUNCED.map(around)];
export const titleOf = ({ when, step }) => `${when} "${step}"`;

const victimOf = (lab) => lab.hosts[1];
const sigkill = (pid) => killProcesses([{ pid }]);

/** Starts a restore, and gives it once it has reached the point on the victim, or on the host of that index. */
export async function restoreUpTo(lab, { when, step, victim }, args = RESTORE) {
  const trap = when === 'around' ? undefined : await stopAt(lab.hosts[victim] ?? victimOf(lab), when, step);
  const command = lab.spawnRefloat(...args, '-o', 'json');
  const announced = () => until(() => command.output.stderr.includes(step), { timeout: 90_000, what: step });
  const ended = command.done.then(
    (result) => result.stderr.includes(step) || assert.fail(result.stderr + result.stdout),
  );
  await Promise.race([trap?.reached() ?? announced(), ended]);
  return { ...command, release: async () => trap?.release() };
}

async function assertEachRanOnce(lab, repeatable) {
  for (const host of lab.hosts) {
    const steps = (await stepsRun(host)).map(({ step }) => step);
    const repeated = host === victimOf(lab) && repeatable ? [...new Set(steps)] : steps;
    const expected = STEPS.map((step) => step.replaceAll(' ', '-'));
    const isExpected = (step) =>
      !step.startsWith('delete-the-expired') && !(repeatable && step.endsWith('data-it-has'));
    assert.deepEqual(repeated.filter(isExpected), expected, `the steps run on ${host.name}`);
  }
}

export async function killRunner(lab, command) {
  await sigkill(runnerPid(lab));
  const { operation } = assertExit(await command.done, 3);
  return operation;
}

/** After each of these the restore must end as if nothing had happened. Each gives the command that finishes it. */
export const SURVIVED = {
  async 'the worker is killed'(lab, command) {
    await killRunner(lab, command);
    await command.release();
    return lab.refloat('ops', 'resume', '-o', 'json');
  },
  async 'the CLI, the worker and Temporal are all killed'(lab, command) {
    await killProcesses([command.child.pid, runnerPid(lab), temporalPid(lab)].map((pid) => ({ pid })));
    await command.release();
    // The same command is the same request, however its file is ordered.
    return lab.refloat(
      ...RESTORE,
      '-o',
      'json',
      '-f',
      fileWith(lab, (hosts) => hosts.reverse()),
    );
  },
  async 'Temporal is killed'(lab, command) {
    await sigkill(temporalPid(lab));
    await command.release();
    return command.done;
  },
  async 'SSH is cut'(lab, command) {
    await Promise.all(lab.hosts.map((host) => host.cutSsh()));
    await command.release();
    return command.done;
  },
  async 'a host reboots'(lab, command) {
    await victimOf(lab).reboot();
    await command.release();
    return command.done;
  },
};

export async function survives(lab, fault, point) {
  const earlier = await moveOn(lab);
  const { operation } = assertExit(await SURVIVED[fault](lab, await restoreUpTo(lab, point)), 0);
  await assertRestored(lab, earlier);
  // A step that a reboot cut short is finished by a second entry, which first inspects the host.
  await assertEachRanOnce(lab, fault === 'a host reboots');
  for (const host of lab.hosts) assert.ok((await setAsideOn(host)).some((path) => path.includes(operation)));
}

export async function rollsBackOnCancel(lab, point) {
  const earlier = await moveOn(lab);
  const command = await restoreUpTo(lab, point);
  // The step is never released: the rollback has to end it.
  await lab.refloat('ops', 'cancel', '--detach');
  assert.equal(assertExit(await command.done, 1).code, 'CANCELLED');
  await assertAsBefore(lab, earlier);
}

export async function rollsBackOnFailure(lab, { when, step }) {
  const earlier = await moveOn(lab);
  await failAt(victimOf(lab), when, step);
  const result = await lab.refloat(...RESTORE, '-o', 'json');
  const { findings } = assertExit(result, 1);
  assert.ok(result.stderr.includes(`failed    ${victimOf(lab).name}: ${step}`), result.stderr);
  assert.deepEqual(
    findings.map(({ code, host, log }) => [code, host, log.at(-1)]),
    [['STEP_FAILED', victimOf(lab).name, 'failed on purpose']],
  );
  await assertAsBefore(lab, earlier);
}

/** Everything that Refloat keeps on the hosts, and what etcd serves. */
async function fingerprint(lab) {
  const list = (host) =>
    host.sh(`cat '${host.stateDir}/record.json'; ls '${host.stateDir}' '${host.dataDir}.refloat'/*`);
  const status = JSON.parse(await lab.etcdctl(['get', '', '--prefix', '-w', 'json']));
  return [await Promise.all(lab.hosts.map(list)), await Promise.all(lab.hosts.map(stepsRun)), status.kvs];
}

/** The first restore's step is left hanging, so the take-over has to end it. */
export async function isTakenOver(lab, point) {
  const earlier = await moveOn(lab);
  await killRunner(lab, await restoreUpTo(lab, point));

  const colleague = asColleague(lab, randomUUID());
  assert.equal((await expectExit(colleague, 2, ...RESTORE)).code, 'OPERATION_IN_PROGRESS');
  await expectExit(colleague, 0, ...RESTORE, '--take-over');
  await assertRestored(lab, earlier);

  await lab.put('since', 'the take-over');
  const settled = await fingerprint(lab);
  const woken = await lab.refloat('ops', 'resume', '-o', 'json');
  assert.deepEqual(await fingerprint(lab), settled);
  return { earlier, colleague, woken };
}
