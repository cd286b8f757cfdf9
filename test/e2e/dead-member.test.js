import assert from 'node:assert/strict';
import { startLoopbackLab } from '../lab/index.js';
import { assertServes, assertTidy, expectExit } from '../support/cluster.js';
import { listServers } from '../support/members.js';

describe('a member whose host is dead', function () {
  this.timeout(120_000);
  let lab;
  before(async () => (lab = await startLoopbackLab({ spareHosts: 1 })));
  after(() => lab?.down());

  it('is replaced by another host without being reached, and said to hold old data', async () => {
    const [first, second, dead] = lab.hosts;
    const [spare] = lab.spareHosts;
    listServers(lab, [...lab.hosts, spare]);
    await lab.put('precious', 'kept');
    await dead.killEtcd();
    await dead.stopSshd();
    const command = ['member', 'replace', dead.name, '--with', spare.name, '--yes'];

    const { next } = await expectExit(lab, 0, ...command);

    assert.match(next[0], /^etcd-3 still holds its old data/);
    await assertServes(lab, { precious: 'kept' }, [first, second, spare]);
    await assertTidy(lab, [first, second, spare]);
    assert.deepEqual((await expectExit(lab, 0, 'member', 'remove', dead.name, '--yes')).result, { changed: false });
  });
});
