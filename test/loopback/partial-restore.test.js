import assert from 'node:assert/strict';
import { startLoopbackLab } from '../lab/index.js';
import { expectExit, headerOf } from '../support/cluster.js';
import { assertNoCopies, partOf } from '../support/inside.js';
import { QUICK_ETCD } from '../support/snapshots.js';
import { underWriter } from '../support/steady-writer.js';

describe('restoring part of a plain etcd', function () {
  this.timeout(60_000);
  let lab;
  before(async () => (lab = await startLoopbackLab({ hosts: 1, etcdEnv: QUICK_ETCD })));
  after(() => lab?.down());

  it('shows a deleted prefix in the diff and brings it back, while keys made since stay untouched', async () => {
    for (const key of ['/app/a', '/app/b', '/app/c', '/other/gone']) await lab.put(key, 'saved');
    await expectExit(lab, 0, 'snapshot', 'save', '--name', 'base');
    await lab.etcdctl(['del', '/', '--prefix']);
    for (const key of ['/app/c', '/app/new']) await lab.put(key, 'later');
    const { clusterId } = await headerOf(lab);

    const { names } = await expectExit(lab, 0, 'snapshot', 'diff', 'base');
    assert.deepEqual(names, {
      vanish: ['/app/new'],
      comeBack: ['/app/a', '/app/b', '/other/gone'],
      change: ['/app/c'],
    });

    const { result } = await underWriter(lab, () => expectExit(lab, 0, ...partOf('base', 'prefix=/app/'), '--yes'));

    assert.deepEqual([result.created.names.sort(), result.kept.names], [['/app/a', '/app/b'], ['/app/c']]);
    const data = Object.entries(await lab.dump()).filter(([key]) => key.startsWith('/'));
    assert.deepEqual(Object.fromEntries(data), {
      '/app/a': 'saved',
      '/app/b': 'saved',
      '/app/c': 'later',
      '/app/new': 'later',
    });
    assert.equal((await headerOf(lab)).clusterId, clusterId);
    assertNoCopies(lab.env);
  });
});
