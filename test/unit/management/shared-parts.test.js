import assert from 'node:assert/strict';
import { batchesOf } from '../../../src/activities/etcd/batches.js';
import { ServedKinds } from '../../../src/activities/kubernetes/served-kinds.js';
import { familyKeyOf } from '../../../src/model/management/family.js';
import { cluster, etcdCluster, object, viewOf } from './helpers.js';

describe('writes of many keys', () => {
  it('are split by count and by size, in order, and a value over the limit goes alone', () => {
    const pairs = [1, 2, 3, 4, 500, 60, 61].map((size) => ({ key: Buffer.from('k'), value: Buffer.alloc(size) }));
    assert.deepEqual(
      [...batchesOf(pairs, { keys: 3, bytes: 100 })].map((batch) => batch.map(({ value }) => value.length)),
      [[1, 2, 3], [4], [500], [60], [61]],
    );
  });
});

describe('the kinds that an API server serves', () => {
  it('are asked for again only while one is missing, and no subresource is taken for its kind', async () => {
    const resources = ['widgets/status', 'widgets'].map((name) => ({ name, kind: 'Widget', namespaced: true }));
    const answers = [undefined, { resources }];
    const kinds = new ServedKinds(async () => answers.shift());
    const find = () => kinds.find({ apiVersion: 'example.com/v1', kind: 'Widget' });
    const served = { plural: 'widgets', isNamespaced: true };
    assert.deepEqual([await find(), await find(), await find()], [undefined, served, served]);
  });
});

describe('taking turns', () => {
  it('binds a Cluster and its restores to the etcd that it uses, and no tenant or plugin', () => {
    const etcdRef = { name: 'main' };
    const clusterRef = { kind: 'Cluster', name: 'user' };
    const all = [
      etcdCluster('main'),
      cluster('user', { etcdRef }),
      object('EtcdRestore', 'back', { spec: { clusterRef } }),
      object('HostedCluster', 'tenant', { spec: { etcdRef } }),
      object('ClusterPlugin', 'main', { spec: { clusterRef } }),
    ];
    assert.deepEqual(
      all.map((one) => familyKeyOf(one, viewOf(...all))),
      ['team/main', 'team/main', 'team/main', 'team/tenant', 'ClusterPlugin team/main'],
    );
  });
});
