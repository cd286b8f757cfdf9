import assert from 'node:assert/strict';
import { checkDocuments } from '../../../src/model/documents/target.js';
import { pluginFields } from '../../../src/model/spec/plugin.js';
import { resolveTimeouts } from '../../../src/model/timeouts.js';
import { assertComplaints, cluster, host } from './helpers.js';

const withTimeouts = (timeouts) => checkDocuments([host('one'), cluster('main', { timeouts })])[1].spec.timeouts;

describe('a deadline', () => {
  for (const name of ['transfer', 'step', 'start', 'drain', 'preview']) {
    it(`for ${name} is refused if it is so long that a timer would end at once`, () =>
      assertComplaints(() => withTimeouts({ [name]: '30d' }), /FIELD_INVALID.*must be between 0s and 5d/));
  }

  it('is refused likewise for a login and for a plugin', async () => {
    const hosts = [host('one', { ssh: { connectTimeout: '30d' } })];
    await assertComplaints(() => checkDocuments(hosts), /connectTimeout must be between/);
    assert.equal(pluginFields.timeout.safeParse('30d').success, false);
  });

  it('fits a timer even when four of the longest are added, as in a rollout, and an approval may wait longer', () => {
    const { start, step } = resolveTimeouts(withTimeouts({ start: '5d', step: '5d', approval: '60d' }));
    assert.ok(3 * start + step < 2 ** 31);
  });

  it('for a heartbeat is refused if no worker could keep it', async () => {
    await assertComplaints(() => withTimeouts({ heartbeat: '200ms' }), /heartbeat must be between 1s and 5d/);
    assert.deepEqual(withTimeouts({ heartbeat: '1s' }), { heartbeat: '1s' });
  });
});
