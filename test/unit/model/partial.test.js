import assert from 'node:assert/strict';
import fc from 'fast-check';
import { ObjectWriter } from '../../../src/activities/partial/write-objects.js';
import { bodyOf, choose } from '../../../src/model/contents/choices.js';
import { fieldChanges, hiddenIfSecret } from '../../../src/model/contents/fields.js';
import { inWaves } from '../../../src/model/contents/order.js';
import { emptyTally } from '../../../src/model/contents/part-tally.js';
import { portable, withSecretsHidden } from '../../../src/model/contents/portable.js';

const SEEDED = { seed: 2026, numRuns: 200 };
const VERSIONS = { Deployment: 'apps/v1', ReplicaSet: 'apps/v1', Job: 'batch/v1', Widget: 'example.com/v1' };
const operation = 'restore-1';

function candidate(kind, name, { metadata, live, isDependency, ...rest } = {}) {
  const namespace = ['Namespace', 'PersistentVolume'].includes(kind) ? undefined : 'shop';
  const object = {
    apiVersion: VERSIONS[kind] ?? 'v1',
    kind,
    metadata: { name, namespace, uid: `${kind}-${name}`, ...metadata },
    ...rest,
  };
  return {
    name: [kind, namespace, name].filter(Boolean).join('/'),
    plural: `${kind.toLowerCase()}s`,
    object,
    isDependency,
    live: live && { ...object, ...live, metadata: { ...object.metadata, ...live.metadata } },
  };
}

const ownedBy = (uid) => ({ metadata: { ownerReferences: [{ uid, controller: true }] } });
const chosen = (candidates, overwrite = false) => choose(candidates, { operation, overwrite });
const actionsOf = (...args) => chosen(...args).map(({ action }) => action);

describe('a partial restore', () => {
  const kinds = fc.constantFrom('Namespace', 'Secret', 'Deployment', 'ReplicaSet', 'Pod', 'Widget', 'PersistentVolume');
  const sketches = fc.array(
    fc.record({ kind: kinds, owner: fc.option(fc.nat(7)), live: fc.constantFrom(undefined, {}, { data: { a: 'b' } }) }),
    { maxLength: 8 },
  );
  const clusters = sketches.map((all) =>
    all.map(({ kind, owner, live }, index) =>
      candidate(kind, `n${index}`, { live, ...(all[owner] && ownedBy(`${all[owner].kind}-n${owner}`)) }),
    ),
  );

  it('writes over nothing that exists, unless it is told to', () => {
    const property = fc.property(clusters, (candidates) => {
      for (const { live, action } of chosen(candidates)) assert.ok(!live || ['keep', 'skip'].includes(action));
    });
    fc.assert(property, SEEDED);
  });

  it('chooses the same again after any part of its work is done', () => {
    const property = fc.property(clusters, fc.boolean(), fc.nat(255), (candidates, overwrite, done) => {
      const first = chosen(candidates, overwrite);
      const isDone = ({ action }, index) => ['create', 'overwrite'].includes(action) && (done >> index) & 1;
      const later = first.map((one, index) => ({
        ...candidates[index],
        live: isDone(one, index) ? bodyOf(one, operation) : one.live,
      }));
      assert.deepEqual(actionsOf(later, overwrite), actionsOf(candidates, overwrite));
    });
    fc.assert(property, SEEDED);
  });

  it('orders every object once, namespaces first, even when owners form a ring', () => {
    const property = fc.property(clusters, (candidates) => {
      const ordered = inWaves(candidates).flat();
      assert.deepEqual(ordered.map(({ name }) => name).sort(), candidates.map(({ name }) => name).sort());
      assert.match(ordered.map(({ object }) => Number(object.kind !== 'Namespace')).join(''), /^0*1*$/);
    });
    fc.assert(property, SEEDED);
  });

  it('makes what is owned before its owner, whose controller would make another', () => {
    const all = [
      candidate('Widget', 'parent'),
      candidate('Widget', 'child', ownedBy('Widget-parent')),
      candidate('Secret', 'key', ownedBy('Widget-child')),
    ];
    assert.deepEqual(
      inWaves(all).map((wave) => wave.map(({ object }) => object.metadata.name)),
      [['key'], ['child'], ['parent']],
    );
  });

  it("does not run a finished Job again, or bring back a controller's Pod or an object that was being deleted", () => {
    const skipped = [
      candidate('Job', 'done', { status: { conditions: [{ type: 'Complete', status: 'True' }] } }),
      candidate('Pod', 'owned', ownedBy('any')),
      candidate('Secret', 'going', { metadata: { deletionTimestamp: 'then' } }),
    ];
    assert.deepEqual(actionsOf([...skipped, candidate('Job', 'open'), candidate('Pod', 'bare')]), [
      'skip',
      'skip',
      'skip',
      'create',
      'create',
    ]);
  });

  it('leaves the Endpoints of a Service with a selector to their controller, labelled or not', () => {
    const pair = (name, spec) => [candidate('Service', name, { spec }), candidate('Endpoints', name)];
    assert.deepEqual(actionsOf([...pair('a', { selector: { app: 'a' } }), ...pair('b', {})]), [
      'create',
      'skip',
      'create',
      'create',
    ]);
  });

  it("keeps the status of what it overwrites, and shows no tool's copy of a Secret", () => {
    const [widget] = chosen([candidate('Widget', 'w', { live: { spec: { a: 1 }, status: { ran: true } } })], true);
    assert.deepEqual(bodyOf(widget, operation, widget.live).status, { ran: true });
    const annotations = { 'kapp.k14s.io/original': 'hunter2', 'meta.helm.sh/release-name': 'db' };
    const secret = candidate('Secret', 's', { metadata: { annotations } }).object;
    for (const shown of [withSecretsHidden(secret), fieldChanges({}, secret).map(hiddenIfSecret)])
      assert.deepEqual(JSON.stringify(shown).match(/hunter2|"db"/g), ['"db"']);
  });

  it('holds back the workloads of a namespace whose claim was refused', async () => {
    const made = [];
    const create = async ({ name }, object) =>
      /Claim/.test(name) ? { status: 500, reason: 'webhook' } : (made.push(name), { status: 201, object, reason: '' });
    const tally = emptyTally();
    const choices = chosen(['PersistentVolumeClaim', 'Deployment', 'Service'].map((kind) => candidate(kind, 'db')));
    await new ObjectWriter({ create }, operation, tally).writeAll(choices, async () => undefined);
    assert.deepEqual([made, tally.failed], [['Service/shop/db'], 2]);
  });

  it('brings a ReplicaSet back only with its Deployment', () => {
    const set = candidate('ReplicaSet', 'old', ownedBy('Deployment-web'));
    assert.deepEqual(actionsOf([set, candidate('Deployment', 'web')]), ['create', 'create']);
    assert.deepEqual(actionsOf([set, candidate('Deployment', 'web', { live: {} })]), ['skip', 'keep']);
  });

  it('brings back a missing namespace for what is in it, and never overwrites one that was not chosen', () => {
    const namespace = (live) => candidate('Namespace', 'shop', { isDependency: true, live });
    assert.deepEqual(actionsOf([candidate('Secret', 'a'), namespace()]), ['create', 'create']);
    assert.deepEqual(actionsOf([candidate('Secret', 'a'), namespace({ spec: {} })], true), ['create']);
  });

  describe('of a claim', () => {
    const claim = candidate('PersistentVolumeClaim', 'data', { spec: { volumeName: 'disk' } });
    const claimRef = { namespace: 'shop', name: 'data', uid: 'old' };
    const withVolume = (policy, live) =>
      chosen([
        claim,
        candidate('PersistentVolume', 'disk', {
          isDependency: true,
          metadata: { annotations: { 'pv.kubernetes.io/provisioned-by': 'driver' } },
          spec: { claimRef, persistentVolumeReclaimPolicy: policy },
          live,
        }),
      ]);

    it('binds it to a volume that was retained, and brings that back if need be', () => {
      assert.deepEqual(
        withVolume('Retain', { status: { phase: 'Released' } }).map(({ volume }) => volume),
        ['existing'],
      );
      const [restored, volume] = withVolume('Retain');
      assert.equal(restored.volume, 'restored');
      assert.deepEqual(bodyOf(volume, operation).spec.claimRef, { namespace: 'shop', name: 'data' });
    });

    it('asks for a new volume when the old one went with it, or is going', () => {
      for (const live of [undefined, { status: { phase: 'Released' } }]) {
        const [choice, ...others] = withVolume('Delete', live);
        assert.deepEqual([choice.volume, bodyOf(choice, operation).spec, others], ['lost', {}, []]);
      }
    });

    it('never takes a volume from another claim', () => {
      const [choice] = withVolume('Retain', { spec: { claimRef: { namespace: 'bank', name: 'data' } } });
      assert.deepEqual([choice.action, choice.reason], ['skip', 'its volume disk now belongs to bank/data']);
    });
  });

  it('clears what the server sets, but keeps a Service headless and leaves a namesake kind alone', () => {
    const specOf = (object) => portable(object).spec;
    const { object } = candidate('Service', 'a', {
      spec: { clusterIP: '10.0.0.9', clusterIPs: ['10.0.0.9'] },
      status: {},
    });
    assert.deepEqual(portable(object), {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'a', namespace: 'shop' },
      spec: {},
    });
    assert.deepEqual(specOf({ ...object, spec: { clusterIP: 'None' } }), { clusterIP: 'None' });
    assert.deepEqual(specOf({ ...object, apiVersion: 'example.com/v1' }), object.spec);
  });
});
