import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { startLoopbackLab } from '../lab/index.js';
import { assertRestored, assertServes, expectExit, factOf, moveOn, saveBase } from '../support/cluster.js';
import { RESTORE } from '../support/faults.js';
import { describeSecuredRestore } from '../support/secured-restore.js';
import { QUICK_ETCD } from '../support/snapshots.js';

describe('restore with what the hosts lack', function () {
  this.timeout(180_000);
  let lab;
  before(async () => {
    lab = await startLoopbackLab({ etcdEnv: QUICK_ETCD });
    await saveBase(lab);
  });
  after(() => lab?.down());

  it("takes etcdctl's own snapshot, gzipped and oddly named, and says that its age is unknown", async () => {
    const earlier = await moveOn(lab);
    const plain = join(lab.dir, 'by-hand.db');
    await lab.etcdctl(['snapshot', 'save', plain]);
    writeFileSync(join(lab.dir, `it's a $(snapshot).gz`), gzipSync(readFileSync(plain)));
    await lab.put('after', 'the snapshot');

    const report = await expectExit(lab, 0, 'restore', '--snapshot', `it's a $(snapshot).gz`, '--yes');

    assert.match(factOf(report, 'Taken'), /^unknown/);
    assert.match(factOf(report, 'Origin'), /^unknown/);
    await assertServes(lab, earlier.data);
    assert.equal(await lab.hosts[0].sh(`ls '${lab.env.REFLOAT_HOME}/scratch'`), '', 'the unpacked copy is gone');
  });

  it('lends a restore tool to a host that has none', async () => {
    const earlier = await moveOn(lab);
    for (const tool of ['etcdutl', 'etcdctl']) rmSync(join(lab.hosts[2].bin, tool));

    const { plan } = await expectExit(lab, 0, ...RESTORE);

    assert.match(plan.hosts[2].steps[0], /^borrow .*etcdutl from etcd-1/);
    await assertRestored(lab, earlier);
  });

  it("lends the worker's own tool when no other member takes part", async () => {
    await moveOn(lab);
    lab.env.PATH += delimiter + dirname(lab.etcdTools.etcdutl);

    const { plan } = await expectExit(lab, 0, ...RESTORE, '--without', 'etcd-1', '--without', 'etcd-2', '--fenced');

    assert.match(plan.hosts[0].steps[0], /^borrow .* from the worker/);
    await assertServes(lab, lab.saved, [lab.hosts[2]]);
  });

  it('never takes a backup from members that were left out, even when they have a quorum', async () => {
    await lab.awaitHealthy();

    const { result } = await expectExit(lab, 0, 'snapshot', 'save');

    assert.deepEqual([result.sourceHost, result.keyCount], ['etcd-3', 3]);
  });
});

describeSecuredRestore('one member of etcd 3.4 with a user and password', { hosts: 1, etcd: '3.4', auth: true });
describeSecuredRestore('five members with mutual TLS and users', { hosts: 5, tls: true, auth: true });
