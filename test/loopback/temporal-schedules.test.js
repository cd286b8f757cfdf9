import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readdir, utimes } from 'node:fs/promises';
import { asyncLocalStorage } from '@temporalio/activity';
import fc from 'fast-check';
import { scratchFolder, scratchRoot } from '../../src/activities/backups/scratch.js';
import { sweepScratch } from '../../src/activities/backups/sweep.js';
import { deleteSchedule, findSchedules, putSchedule } from '../../src/activities/schedules/temporal-schedules.js';
import { behaviourDigest, scheduleIdOf, timingOf } from '../../src/model/backups/schedules.js';
import { readCron, timeZoneFault } from '../../src/model/backups/cron.js';
import { until } from '../lab/index.js';
import { makeOperator } from '../support/operator.js';
import { holdTemporal } from '../support/schedules.js';
import { SEEDED } from '../support/situations.js';
import { withOwnHome } from '../support/stores.js';

describe("Temporal's schedules", function () {
  this.timeout(90_000);
  withOwnHome();
  let operator, client, release;
  before(async () => ({ client, release } = await holdTemporal((operator = makeOperator()))));
  after(async () => {
    await release?.();
    await operator.down();
  });

  async function put(cluster, when, changes) {
    const input = { version: 1 };
    const definition = { purpose: 'backup', workflow: 'snapshotSave', taskQueue: 'nobody', input, when, ...changes };
    definition.timing = timingOf(when);
    await putSchedule(client, definition, { cluster, places: [], appliedBy: 'a test' });
    return behaviourDigest(definition);
  }
  const handleOf = (cluster) => client.schedule.getHandle(scheduleIdOf(cluster, 'backup'));
  const digestOf = async (cluster) => (await findSchedules(client, cluster))[0]?.digest;
  async function openRun(cluster, taskQueue) {
    const { action } = (await handleOf(cluster).describe()).info.recentActions.at(-1);
    const { workflowId, firstExecutionRunId } = action.workflow;
    const run = client.workflow.getHandle(workflowId, firstExecutionRunId);
    const found = await run.describe();
    return found.status.name === 'RUNNING' && found.taskQueue === taskQueue && run;
  }
  const statusOf = async (run) => (await run.describe()).status.name;

  it('reads every line and zone that `validate` accepts just as Refloat does', async () => {
    const field = (...items) => fc.array(fc.constantFrom(...items), { minLength: 1, maxLength: 2 }).map(String);
    const generated = fc
      .tuple(
        field('*', '07', '*/7', '5/20', '10-40/15'),
        field('*', '0', '23', '*/5', '9-17'),
        fc.oneof(fc.constant('*'), field('31', '*/10', '1-7')),
        field('*', 'JAN', 'mar-Oct/2', '*/3', '12'),
        fc.oneof(fc.constant('*'), field('7', '0', 'sun', 'Mon-fri', '5-7', '*/2', '1/3')),
      )
      .map((fields) => fields.join(' '))
      .filter((line) => !readCron(line).cause);
    const shorthands = ['@hourly', '@daily', '@midnight', '@weekly', '@monthly', '@yearly', '@annually', '@every 2d'];
    const lines = [...shorthands, ' 0\t2  * * * ', ...fc.sample(generated, { ...SEEDED, numRuns: 15 })];
    const zones = [undefined, 'UTC', 'Asia/Kolkata', 'America/Argentina/Buenos_Aires', 'Etc/GMT+5'];
    assert.deepEqual(zones.slice(1).filter(timeZoneFault), []);

    for (const [index, cron] of lines.entries()) {
      const wanted = await put(`line-${index}`, { cron, timeZone: zones[index % zones.length] });
      assert.equal(await digestOf(`line-${index}`), wanted, cron);
    }
  });

  it('shows a change by hand as a difference, and keeps a pause through an update', async () => {
    const wanted = await put('paused', { cron: '@yearly' });
    await handleOf('paused').update((old) => ({ ...old, spec: { cronExpressions: ['@monthly'], timezone: 'UTC' } }));
    // An update carries the whole state, and Temporal may apply it after a pause that was sent later.
    await until(async () => (await digestOf('paused')) !== wanted);
    await handleOf('paused').pause('for the move');
    await until(async () => (await handleOf('paused').describe()).state.paused);
    assert.notEqual(await digestOf('paused'), wanted);

    await put('paused', { cron: '@yearly' });

    assert.equal(await digestOf('paused'), wanted);
    const { paused, note } = (await handleOf('paused').describe()).state;
    assert.deepEqual([paused, note], [true, 'for the move']);
  });

  it('queues one run while there is no worker, which moves with the schedule and ends with it', async () => {
    await put('waiting', { cron: '@every 1s' });
    const first = await until(() => openRun('waiting', 'nobody'));
    await until(async () => (await handleOf('waiting').describe()).info.numActionsSkippedOverlap > 0);
    assert.equal((await handleOf('waiting').describe()).info.numActionsTaken, 1);

    await put('waiting', { cron: '@yearly' }, { taskQueue: 'elsewhere' });
    const second = await until(() => openRun('waiting', 'elsewhere'));
    assert.equal(await statusOf(first), 'TERMINATED');

    await deleteSchedule(client, 'waiting', 'backup');
    assert.equal(await statusOf(second), 'TERMINATED');
    assert.deepEqual(await findSchedules(client, 'waiting'), []);
  });

  it('ends with its schedule a run that Temporal keeps no track of', async () => {
    await put('untracked', { cron: '@yearly' });
    await handleOf('untracked').trigger('ALLOW_ALL');
    const run = await until(() => openRun('untracked', 'nobody'));
    assert.deepEqual((await handleOf('untracked').describe()).info.runningActions, []);

    await deleteSchedule(client, 'untracked', 'backup');

    assert.equal(await statusOf(run), 'TERMINATED');
  });

  it('ends a run that takes too long, and has another wait in its place', async () => {
    await put('slow', { cron: '@yearly' }, { runLimitMs: 1500 });
    await handleOf('slow').trigger('SKIP');
    const first = await until(() => openRun('slow', 'nobody'));
    await until(async () => (await statusOf(first)) === 'TIMED_OUT');

    const newest = client.workflow.getHandle(first.workflowId);
    await until(async () => (await statusOf(newest)) === 'RUNNING');
    await deleteSchedule(client, 'slow', 'backup');
    assert.equal(await statusOf(newest), 'TERMINATED');
  });

  it('tell a sweep which scratch folders are abandoned', async () => {
    const start = (workflowId) => client.workflow.start('restore', { workflowId, taskQueue: 'nobody' });
    const [running, ended] = await Promise.all(['running', 'ended'].map(start));
    await ended.terminate();
    const unknown = { workflowId: 'unknown', firstExecutionRunId: randomUUID() };
    for (const [name, run, days] of [
      ['running', running, 9],
      ['ended', ended, 0],
      ['unknown', unknown, 1],
      ['forgotten', unknown, 3],
      ['verify-new', undefined, 0],
      ['verify-old', undefined, 3],
    ]) {
      const workflowExecution = run && { workflowId: run.workflowId, runId: run.firstExecutionRunId };
      const folder = await asyncLocalStorage.run({ info: { workflowExecution } }, () => scratchFolder(name));
      const then = new Date(Date.now() - days * 864e5);
      await utimes(folder, then, then);
    }

    await sweepScratch(client);

    assert.deepEqual((await readdir(scratchRoot())).sort(), ['running', 'unknown', 'verify-new']);
  });

  it('starts a lasting run at once, and anew when its documents change', async () => {
    await put('lasting', { cron: '@yearly' }, { lasting: true });
    const first = await until(() => openRun('lasting', 'nobody'));

    await put('lasting', { cron: '@yearly' }, { lasting: true, input: { version: 1, documents: [] } });

    assert.equal(await statusOf(first), 'TERMINATED');
    await until(() => openRun('lasting', 'nobody'));
  });
});
