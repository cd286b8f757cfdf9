import { startLoopbackLab } from '../lab/index.js';
import { saveBase } from '../support/cluster.js';
import * as faults from '../support/faults.js';
import { QUICK_ETCD } from '../support/snapshots.js';

describe('a restore under faults', function () {
  this.timeout(240_000);
  let lab;
  before(async () => {
    lab = await startLoopbackLab({ etcdEnv: QUICK_ETCD });
    await saveBase(lab);
  });
  after(() => lab?.down());

  it('killing the CLI, the worker and Temporal, and then resuming, ends in the same result', () =>
    faults.survives(lab, 'the CLI, the worker and Temporal are all killed', faults.before('move the new data in')));

  it('an undo is recorded before its step runs, and runs even on cancellation', () =>
    faults.rollsBackOnCancel(lab, faults.after('set data aside')));
});
