import assert from 'node:assert/strict';
import { startLoopbackLab } from '../lab/index.js';
import { assertExit, assertServes, moveOn, saveBase } from '../support/cluster.js';
import { commandsIn } from '../support/command-line.js';
import { blocksIn, readPage } from '../support/manual.js';
import { QUICK_ETCD } from '../support/snapshots.js';

describe('the runbook, followed as it is written', function () {
  this.timeout(240_000);
  const page = readPage('docs/runbook.md');
  const [getReady, , look, afterwards] = blocksIn(page, 'sh').map(commandsIn);
  const remedyFor = (sight) => commandsIn(new RegExp(`^\\| ${sight} +\\| \`(.*?)\``, 'm').exec(page)[1])[0];
  let lab;
  before(async () => {
    lab = await startLoopbackLab({ etcdEnv: QUICK_ETCD });
    await saveBase(lab);
  });
  after(() => lab?.down());

  const succeed = async (...words) => assertExit(await lab.refloat(...words), 0);

  it('starts members that are only stopped, and loses nothing', async () => {
    const { data } = await moveOn(lab);
    for (const host of lab.hosts) await host.killEtcd();
    await succeed(...remedyFor('Members are stopped, and a quorum has its data'), '--yes');
    await assertServes(lab, data);
  });

  it('brings back lost data without one host, and then takes that host in', async () => {
    for (const host of lab.hosts) await host.wipe();
    for (const words of getReady) await succeed(...words);
    for (const words of look) assertExit(await lab.refloat(...words), words[0] === 'status' ? 3 : 0);

    await succeed(...remedyFor('The data is gone, or wrong'), '--without', 'etcd-3', '--yes');
    for (const words of afterwards) await succeed(...words, ...(words[0] === 'member' ? ['--yes'] : []));

    await assertServes(lab, lab.saved);
    assert.equal((await lab.refloat('snapshot', 'list', '-o', 'json')).json.snapshots.length, 2);
  });
});
