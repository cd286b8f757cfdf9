// One path through hosted clusters and plugins, which `make test` runs and whose histories are recorded.
import assert from 'node:assert/strict';
import { resource } from '../lab/lab.js';
import { confirming, restoreOf, snapshotOf } from './controller.js';
import { hostedCluster, LONG, refTo, scriptJob } from './hosted.js';

const REF = refTo('team-a');
const marksIn = async ({ inside }) =>
  (await inside(REF.name, 'get', 'configmaps', '-o', 'name')).match(/(?<=\/)mark-.*/g);

/** In order. Each takes what `startHosting` gives. */
export const HOSTED_PATH = {
  async apply({ rig, team }) {
    await rig.management.addVolumes(1);
    const plugin = resource(
      'ClusterPlugin',
      { name: 'mark' },
      { clusterRef: REF, install: scriptJob('kubectl create configmap mark-plugin') },
    );
    await team.apply([plugin, hostedCluster(REF.name)]);
    await team.reason(REF.kind, REF.name, 'Ready', LONG);
  },
  async pluginApply(hosting) {
    await hosting.team.reason('ClusterPlugin', 'mark', 'Installed', LONG);
    assert.deepEqual(await marksIn(hosting), ['mark-plugin']);
  },
  async snapshotSave({ team }) {
    await team.apply([snapshotOf('good', REF)]);
    await team.reason('EtcdSnapshot', 'good', 'Stored', LONG);
  },
  async restore(hosting) {
    await hosting.inside(REF.name, 'create', 'configmap', 'mark-later');
    await hosting.team.apply([restoreOf('back', REF, { snapshot: 'good', ...confirming(REF) })]);
    await hosting.team.reason('EtcdRestore', 'back', 'Restored', LONG);
    assert.deepEqual(await marksIn(hosting), ['mark-plugin']);
  },
  async deleteCluster({ team }) {
    await team.remove(REF.kind, REF.name);
    await team.gone(REF.kind, REF.name, LONG);
    assert.equal(
      await team.kubectl('get', 'all,secrets,configmaps,pvc,pdb', '-l', 'refloat.dev/hosted', '-o', 'name'),
      '',
    );
  },
};
