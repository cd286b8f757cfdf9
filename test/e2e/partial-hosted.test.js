import assert from 'node:assert/strict';
import { until } from '../lab/index.js';
import { confirming, restoreOf, snapshotOf } from '../support/controller.js';
import { hostedCluster, LONG, onManagementCluster, refTo } from '../support/hosted.js';
import { base64, decoders, PASSWORD } from '../support/shop.js';

const NAME = 'team-a';
const REF = refTo(NAME);

onManagementCluster('restoring part of a hosted cluster', {}, (found) => {
  it('shows a deleted Secret in the diff and in a plan, and an EtcdRestore brings back only that', async () => {
    const { team, rig, cli } = found;
    const inside = (...args) => found.inside(NAME, ...args);
    rig.operator.env.REFLOAT_PROGRAMS = await decoders();
    await rig.killController();
    await rig.startController();
    await rig.management.addVolumes(1);
    await team.apply([hostedCluster(NAME)]);
    await team.reason('HostedCluster', NAME, 'Ready', LONG);
    const filled = () => inside('get', 'serviceaccount/default', 'configmap/kube-root-ca.crt');
    await until(filled, { timeout: 60_000, what: 'its controllers to fill the namespace' });
    await inside('create', 'secret', 'generic', 'login', `--from-literal=password=${PASSWORD}`);
    await team.apply([snapshotOf('good', REF)]);
    await team.reason('EtcdSnapshot', 'good', 'Stored', LONG);
    await inside('delete', 'secret', 'login');
    await inside('create', 'configmap', 'made-since');
    const pods = await team.kubectl('get', 'pods', '-o', 'name');

    const diff = await cli(0, 'snapshot', 'diff', 'good', '--only', 'namespace=default');
    assert.match(
      diff,
      /Would vanish:\n +ConfigMap\/default\/made-since\n\nWould come back:\n +Secret\/default\/login\n$/,
    );
    const plan = await cli(0, 'restore', '--snapshot', 'good', '--dry-run', '--timeout', 'preview=1m');
    assert.match(plan, /Come back +Secret in default \(1\)/);
    assert.match(await cli(2, 'restore', '--snapshot', 'good', '--overwrite', '--yes'), /goes with --only/);

    await team.apply([
      restoreOf('part', REF, {
        snapshot: 'good',
        only: { kind: ['Secret'], namespace: ['default'] },
        ...confirming(REF),
      }),
    ]);
    await team.reason('EtcdRestore', 'part', 'Restored', LONG);

    assert.equal(await inside('get', 'secret/login', '-o', 'jsonpath={.data.password}'), base64(PASSWORD));
    assert.match(await inside('get', 'configmaps'), /made-since/);
    assert.equal(await team.kubectl('get', 'pods', '-o', 'name'), pods);
  });
});
