import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { run, startLoopbackLab } from '../lab/index.js';
import { assertRestored, assertServes, expectExit, moveOn, saveBase } from './cluster.js';
import { RESTORE } from './faults.js';
import { QUICK_ETCD } from './snapshots.js';

/** The tests of a cluster that asks for a password, in a loopback lab with these options. */
export function describeSecuredRestore(title, options) {
  describe(`restore of ${title}`, function () {
    this.timeout(180_000);
    let lab;
    before(async () => {
      lab = await startLoopbackLab({ ...options, etcdEnv: QUICK_ETCD });
      await saveBase(lab);
    });
    after(() => lab?.down());

    it('restores, and undoes that', async () => {
      const earlier = await moveOn(lab);
      await expectExit(lab, 0, ...RESTORE);
      await assertRestored(lab, earlier);
      await expectExit(lab, 0, 'undo', '--yes');
      await assertServes(lab, earlier.data);
    });

    it("has put no secret in Temporal's history, a log, the store or a host's journal", async () => {
      const keyLines = [lab.privateKey, lab.tls?.key ?? []]
        .flat()
        .map((file) => readFileSync(file, 'utf8').split('\n')[2]);
      const places = [lab.env.REFLOAT_HOME, lab.store, ...lab.hosts.map(({ stateDir }) => stateDir)];
      const filesWith = (text) =>
        run('sh', ['-c', 'grep -rlF --exclude=temporal -e "$@" || true', 'sh', text, ...places]);

      assert.match(await filesWith(lab.auth.passwordFile), /temporal\.db/, 'the reference is there');
      for (const secret of [lab.auth.password, ...keyLines]) assert.equal(await filesWith(secret), '');
    });

    if (options.hosts === 1) return;
    it('replaces a member that lost its data', async () => {
      const earlier = await moveOn(lab);
      await lab.hosts[1].wipe();
      await expectExit(lab, 0, 'member', 'replace', 'etcd-2', '--yes');
      await assertServes(lab, earlier.data);
    });
  });
}
