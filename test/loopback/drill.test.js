import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '../../src/activities/store/open.js';
import { startLoopbackLab, tools } from '../lab/index.js';
import { expectExit, saveBase } from '../support/cluster.js';
import { assertNoScratch, drill, drillRecord, withBitFlipped } from '../support/drills.js';
import { writeBackup } from '../support/schedules.js';
import { QUICK_ETCD } from '../support/snapshots.js';

describe('snapshot drill', function () {
  this.timeout(60_000);
  let lab;
  before(async () => {
    lab = await startLoopbackLab({ hosts: 1, auth: true, etcdEnv: QUICK_ETCD });
    await saveBase(lab);
    writeBackup(lab, { drill: { programs: tools.etcd['3.5'].dir } });
  });
  after(() => lab?.down());
  afterEach(() => assertNoScratch(lab));

  it('reads the newest snapshot back, though it has authentication on, and records that', async () => {
    const { result, operation } = await drill(lab, 0);

    assert.deepEqual([result.name, result.keyCount, result.host], ['base', 3, undefined]);
    assert.ok(result.durationMs > 0);
    const record = { version: 1, at: result.at, operation, passed: true, durationMs: result.durationMs };
    assert.deepEqual(drillRecord(lab, 'base'), record);
    assert.deepEqual((await expectExit(lab, 0, 'snapshot', 'list')).snapshots[0].drill, record);
    assert.deepEqual((await openStore({ store: { path: lab.store } }, 'main').entry('base')).usedBy, []);
  });

  it('has its runner sweep away what a run that Temporal has forgotten left @e2e', async () => {
    const folder = join(lab.env.REFLOAT_HOME, 'scratch/restore-long-ago');
    mkdirSync(folder);
    writeFileSync(join(folder, 'owner.json'), JSON.stringify({ workflowId: 'forgotten', runId: randomUUID() }));
    utimesSync(folder, 0, 0);
    await drill(lab, 0);
    assert.equal(existsSync(folder), false);
  });

  it('catches one bit that has changed in the store', async () => {
    const path = join(lab.store, 'main/base.db');
    writeFileSync(path, withBitFlipped(readFileSync(path)));

    const { outcome, code } = await drill(lab, 1, 'main', 'base');

    assert.deepEqual([outcome, code], ['failed', 'SNAPSHOT_CORRUPT']);
    const { passed, problem } = drillRecord(lab, 'base');
    assert.deepEqual([passed, problem.code], [false, 'SNAPSHOT_CORRUPT']);
    assert.match((await lab.refloat('snapshot', 'list')).stdout, /base .*FAILED/);
  });
});
