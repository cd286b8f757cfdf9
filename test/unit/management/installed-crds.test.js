import assert from 'node:assert/strict';
import { ApiError } from '../../../src/activities/management-api/api.js';
import { requireCurrentCrds } from '../../../src/activities/management/installed-crds.js';
import { definitions } from '../../../src/model/management/crds.js';
import { checkInstalledCrds } from '../../../src/model/management/installed-crds.js';

/** As an API server publishes them, once `edit` has had their schemas by kind. */
function published(edit = () => undefined) {
  const all = JSON.parse(JSON.stringify(definitions()));
  const byKind = Object.fromEntries(all.map(({ spec }) => [spec.names.kind, spec.versions[0].schema.openAPIV3Schema]));
  edit(byKind);
  const named = Object.entries(byKind).map(([kind, schema]) => [`dev.refloat.v1alpha1.${kind}`, schema]);
  return { components: { schemas: Object.fromEntries(named) } };
}

const withoutOnly = ({ EtcdRestore }) => delete EtcdRestore.properties.spec.properties.only;

describe('the installed CRDs', () => {
  it('pass when they are current, or have fields of a later version', () => {
    assert.equal(checkInstalledCrds(published()), undefined);
    const later = published(({ Host }) => (Host.properties.spec.properties.rack = { type: 'string' }));
    assert.equal(checkInstalledCrds(later), undefined);
  });

  for (const [lacking, edit] of [
    ['EtcdRestore.spec.only', withoutOnly],
    [
      'Cluster.status.conditions[].reason',
      ({ Cluster }) => delete Cluster.properties.status.properties.conditions.items.properties.reason,
    ],
    ['HostedCluster', (kinds) => delete kinds.HostedCluster],
  ])
    it(`are refused when they lack ${lacking}`, () => {
      const { code, message, remedy } = checkInstalledCrds(published(edit));
      assert.deepEqual([code, /lack (\S+), which/.exec(message)[1]], ['CRDS_OUTDATED', lacking]);
      assert.match(remedy, /refloat crds \| kubectl apply/);
    });

  it('are given a moment to be published, and no longer', async () => {
    const answers = [
      () => Promise.reject(new ApiError(404, 'GET', 'not found')),
      async () => published(withoutOnly),
      async () => published(),
    ];
    await requireCurrentCrds({ send: () => answers.shift()() });
    assert.equal(answers.length, 0);
    await assert.rejects(requireCurrentCrds({ send: async () => published(withoutOnly) }, 0), /CRDS_OUTDATED/);
  });
});
