import assert from 'node:assert/strict';
import { startLoopbackLab } from '../lab/index.js';
import { assertServes, assertTidy, expectExit, setAsideOn } from '../support/cluster.js';
import { startWatching } from '../support/watching.js';

describe('autoHeal, on an adopted cluster of etcd 3.4', function () {
  this.timeout(180_000);
  let lab, watcher;
  before(async () => {
    lab = await startLoopbackLab({ etcd: '3.4' });
    await lab.put('precious', 'kept');
    watcher = await startWatching(lab, { healBackoff: '8s' });
  });
  after(() => Promise.all([watcher?.stop(), lab?.down()]));

  it('tries a start before it rejoins a damaged member, and keeps its back-off when the worker is killed', async () => {
    const damaged = lab.hosts[2];
    await damaged.killEtcd();
    await damaged.sh(`head -c 65536 /dev/urandom > '${damaged.dataDir}/member/snap/db'`);
    await watcher.healsEnded(1);
    await watcher.restartWorker();

    const [start, rejoin] = await watcher.healsEnded(2);

    assert.deepEqual([start.kind, start.code], ['start', 'MEMBER_STOPPED']);
    assert.deepEqual([rejoin.kind, rejoin.code], ['memberReplace', 'OK']);
    assert.ok(rejoin.startTime - start.closeTime >= 8000, 'it backed off');
    await assertServes(lab, { precious: 'kept' });
    await assertTidy(lab);
    assert.equal((await setAsideOn(damaged)).length, 1);
  });

  it('lists its heals among the operations, and not its checks', async () => {
    const { operations } = await expectExit(lab, 0, 'ops', 'list');
    assert.deepEqual(
      operations.map(({ kind, startedBy }) => (startedBy === 'autoHeal' ? `${kind} by autoHeal` : kind)),
      ['memberReplace by autoHeal', 'start by autoHeal', 'apply'],
    );
  });
});
