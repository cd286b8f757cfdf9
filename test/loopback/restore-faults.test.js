import { startLoopbackLab } from '../lab/index.js';
import { saveBase } from '../support/cluster.js';
import * as faults from '../support/faults.js';
import { QUICK_ETCD } from '../support/snapshots.js';

const { titleOf } = faults;

describe('a restore under faults', function () {
  this.timeout(240_000);
  let lab;
  before(async () => {
    lab = await startLoopbackLab({ etcdEnv: QUICK_ETCD });
    await saveBase(lab);
  });
  after(() => lab?.down());

  describe('killing the CLI, the worker, Temporal or SSH, and then resuming, ends in the same result', () => {
    for (const [fault, point] of [
      ['the CLI, the worker and Temporal are all killed', faults.before('move the new data in')],
      ['SSH is cut', faults.before('build the new data beside the old')],
    ]) {
      it(`${fault} ${titleOf(point)}`, () => faults.survives(lab, fault, point));
    }
  });

  it('an undo is recorded before its step runs, and runs even on cancellation', () =>
    faults.rollsBackOnCancel(lab, faults.after('set data aside')));

  it('rolls back by itself when a step fails before the first quorum', () =>
    faults.rollsBackOnFailure(lab, faults.after('move the new data in')));
});
