import assert from 'node:assert/strict';
import { startLoopbackLab } from '../lab/index.js';
import { confirming, restoreOf, snapshotOf, startRig } from '../support/controller.js';
import { factsOf } from '../support/inside.js';
import { QUICK_ETCD } from '../support/snapshots.js';

const MAIN = { kind: 'EtcdCluster', name: 'main' };

describe('an EtcdRestore with `only`', function () {
  this.timeout(180_000);
  let lab, rig, team;
  before(async () => {
    lab = await startLoopbackLab({ hosts: 1, etcdEnv: QUICK_ETCD });
    rig = await startRig();
    await rig.startController();
    team = await rig.namespace('team');
    await team.apply(team.resourcesOf(lab.documents()));
    await team.reason('EtcdCluster', 'main', 'Ready');
  });
  after(() => Promise.all([rig?.down(), lab?.down()]));

  it('shows its plan, brings back only that part once approved, and never runs twice', async () => {
    for (const key of ['/app/lost', '/other/lost']) await lab.put(key, 'saved');
    await team.create(snapshotOf('base', MAIN));
    await team.when('EtcdSnapshot', 'base', ({ status }) => status?.stored);
    await lab.etcdctl(['del', '/', '--prefix']);
    await lab.put('/app/new', 'later');
    const spec = { snapshot: 'base', only: { prefix: ['/app/'] } };

    await team.create(restoreOf('part', MAIN, spec));
    const { id, plan } = (await team.reason('EtcdRestore', 'part', 'WaitingForApproval')).status.operation;
    assert.equal(factsOf(plan)['Come back'], '1: keys under /app/ (1)');
    await team.annotate('EtcdRestore', 'part', 'approve', id);
    await team.reason('EtcdRestore', 'part', 'Restored');
    assert.deepEqual(await lab.dump(), { '/app/lost': 'saved', '/app/new': 'later' });

    await lab.etcdctl(['del', '/app/lost']);
    await team.remove('EtcdRestore', 'part');
    await team.gone('EtcdRestore', 'part');
    await team.create(restoreOf('part', MAIN, { ...spec, ...confirming(MAIN) }));
    await team.reason('EtcdRestore', 'part', 'AlreadyDone');
    assert.deepEqual(await lab.dump(), { '/app/new': 'later' });
  });

  it('is refused by the API server when a template has left `only` empty', async () => {
    const manifest = restoreOf('blank', MAIN, { snapshot: 'base', only: null, ...confirming(MAIN) });
    await assert.rejects(team.create(manifest), /only is empty/);
  });

  it('is refused by the API server when `overwrite` comes without it', async () => {
    const manifest = restoreOf('whole', MAIN, { snapshot: 'base', overwrite: true });
    await assert.rejects(team.apply([manifest]), /overwrite goes with only/);
  });
});
