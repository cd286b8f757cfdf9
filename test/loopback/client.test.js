import assert from 'node:assert/strict';
import { Client, Connection } from '@temporalio/client';
import { loadDocuments, RefloatClient } from '../../dist/index.js';
import { useOperationsLab } from '../support/operations.js';
import { whenUp } from '../support/operator.js';

describe("the package's client", function () {
  this.timeout(120_000);
  const rig = useOperationsLab();
  let connection, refloat, documents;
  before(async () => {
    await whenUp(rig.lab.spawnRefloat('worker', '-o', 'json'));
    connection = await Connection.connect({ address: rig.temporalAddress });
    refloat = new RefloatClient(new Client({ connection }));
    documents = await loadDocuments(rig.lab.file);
  });
  after(() => connection?.close());

  const restore = (options) => refloat.start('restore', { documents, options: { snapshot: 'latest', ...options } });

  it('shows a plan, finds its own open request, and restores once that is approved', async () => {
    const operation = await restore();
    assert.ok((await operation.awaitPlan()).hosts[0].steps.includes('kill etcd'));
    assert.deepEqual((await restore()).execution, operation.execution);
    await rig.holds('changed');

    await operation.approve();

    const report = await operation.report();
    assert.equal(report.outcome, 'done');
    await rig.holds('saved');
    assert.deepEqual((await refloat.find(report.operation)).execution, operation.execution);
    assert.equal((await refloat.list())[0].runId, operation.execution.runId);
  });

  it('cancels, and gives a refusal as a report', async () => {
    const waiting = await restore();
    await waiting.awaitPlan();
    await waiting.cancel();
    assert.equal((await waiting.report()).outcome, 'refused');

    const hopeless = await restore({ snapshot: 'never-taken' });
    assert.equal(await hopeless.awaitPlan(), undefined);
    assert.equal((await hopeless.report()).code, 'SNAPSHOT_NOT_FOUND');
    await rig.holds('changed');
  });

  it('refuses an unknown option before it starts anything', () =>
    assert.rejects(restore({ snapshto: 'x' }), /FIELD_UNKNOWN.*snapshot/));
});
