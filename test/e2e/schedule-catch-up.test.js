import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { putSchedule } from '../../src/activities/schedules/temporal-schedules.js';
import { until } from '../lab/index.js';
import { makeOperator } from '../support/operator.js';
import { temporalPid } from '../support/processes.js';
import { BACKUP_SCHEDULE, holdTemporal } from '../support/schedules.js';

const EVERY_MS = 15_000;

describe('a schedule whose Temporal was stopped', function () {
  this.timeout(120_000);
  let operator, temporal;
  before(async () => (temporal = await holdTemporal((operator = makeOperator()))));
  after(() => operator.down());

  it('starts one run for the times that it missed', async () => {
    await sleep(EVERY_MS - (Date.now() % EVERY_MS) + 100);
    const firstDue = Math.ceil(Date.now() / EVERY_MS) * EVERY_MS;
    const when = { everyMs: EVERY_MS };
    const definition = {
      purpose: 'backup',
      workflow: 'snapshotSave',
      taskQueue: 'nobody',
      input: {},
      when,
      timing: when,
    };
    await putSchedule(temporal.client, definition, { cluster: 'main', places: [], appliedBy: 'a test' });
    await temporal.release();
    await until(() => temporalPid(operator) === undefined);
    await sleep(firstDue + EVERY_MS - Date.now());

    temporal = await holdTemporal(operator);

    const info = async () => (await temporal.client.schedule.getHandle(BACKUP_SCHEDULE).describe()).info;
    await until(async () => (await info()).numActionsSkippedOverlap > 0);
    const { recentActions } = await info();
    assert.deepEqual(
      recentActions.map(({ scheduledAt, takenAt }) => [scheduledAt.getTime(), takenAt - scheduledAt > EVERY_MS]),
      [[firstDue, true]],
    );
  });
});
