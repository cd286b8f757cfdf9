import assert from 'node:assert/strict';
import { assertServes, expectExit } from '../support/cluster.js';
import * as faults from '../support/faults.js';
import { inLoopbackLab, inSystemdLab } from '../support/in-lab.js';

const { POINTS, STEPS, SURVIVED, titleOf } = faults;
const FIRST_START = STEPS.indexOf('start etcd');
const isJournalled = ({ when }) => when !== 'around';
const BEFORE_QUORUM = POINTS.filter((point) => isJournalled(point) && STEPS.indexOf(point.step) < FIRST_START);

for (const fault of Object.keys(SURVIVED)) {
  const inLab = /reboots|^the worker/.test(fault) ? inSystemdLab : inLoopbackLab;
  inLab(`a restore ends in the same result when ${fault}`, (lab) => {
    for (const point of POINTS) it(titleOf(point), () => faults.survives(lab(), fault, point));
  });
}

inSystemdLab('a cancelled restore puts everything back', (lab) => {
  for (const point of BEFORE_QUORUM) it(titleOf(point), () => faults.rollsBackOnCancel(lab(), point));
});

inLoopbackLab('a restore whose step fails puts everything back', (lab) => {
  for (const point of BEFORE_QUORUM) it(titleOf(point), () => faults.rollsBackOnFailure(lab(), point));
});

inSystemdLab('a dead restore is finished with --take-over, changes nothing on waking, and can be undone', (lab) => {
  for (const point of STEPS.map(faults.after)) {
    it(titleOf(point), async () => {
      const { earlier, colleague, woken } = await faults.isTakenOver(lab(), point);
      // Once verified it was a whole restore in its own right, and only its tidying up was left.
      if (STEPS.indexOf(point.step) > FIRST_START) return assert.equal(woken.code, 0, woken.stderr);

      assert.equal(woken.json.code, 'PERMIT_LOST');
      await expectExit(colleague, 0, 'undo', '--yes');
      await assertServes(lab(), earlier.data);
    });
  }
});
