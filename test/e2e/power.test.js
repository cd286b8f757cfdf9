import assert from 'node:assert/strict';
import { startIpmi, startRedfish } from '../lab/bmc/index.js';
import { startLoopbackLab } from '../lab/index.js';
import { needsPackages } from '../lab/tools.js';
import { refloatInTerminal } from '../support/terminal.js';

describe('powering off members', function () {
  this.timeout(120_000);
  let lab, bmcs, file, onSwitch;
  before(async function () {
    await needsPackages(this, 'ipmi');
    lab = await startLoopbackLab();
    const intercept = ({ method }) => (method === 'POST' ? onSwitch?.() : undefined);
    bmcs = await Promise.all([startIpmi(), startRedfish({ intercept }), startRedfish()]);
    const documents = lab.documents();
    documents.filter(({ kind }) => kind === 'Host').forEach(({ spec }, index) => (spec.bmc = bmcs[index].spec));
    file = await lab.writeFile('power.yaml', documents);
  });
  after(() => Promise.all([lab?.down(), ...(bmcs ?? []).map(({ stop }) => stop())]));

  const argsFor = (args) => ['hardware', 'power', ...args, '-f', file];
  const power = (...args) => lab.refloat(...argsFor(args), '--yes', '-o', 'json');
  const permits = () =>
    Promise.all(lab.hosts.map((host) => host.sh(`cat ${host.stateDir}/permit 2>/dev/null || true`)));

  function assertEnds({ code, json, stderr }, exit, expected, pattern = /^/) {
    assert.deepEqual([code, json?.code], [exit, expected], stderr);
    assert.match(stderr, pattern);
  }

  it('is refused while another operation holds the cluster', async () => {
    const permit = {
      version: 1,
      operation: 'restore-1',
      startedBy: 'ann',
      startedAt: 'noon',
      workflowId: 'w',
      runId: 'r',
    };
    const host = lab.hosts[2];
    await host.sh(`mkdir -p ${host.stateDir} && cat >${host.stateDir}/permit`, {
      input: `restore-1\n${JSON.stringify(permit)}\n`,
    });
    const result = await power('off', 'etcd-1', '--allow-outage', '--take-over');
    await host.sh(`rm ${host.stateDir}/permit`);
    assertEnds(result, 2, 'OPERATION_IN_PROGRESS', /restore-1/);
    assert.deepEqual(bmcs[0].actions(), []);
  });

  it('holds the cluster meanwhile, and a command that was killed is taken over', async () => {
    const switching = new Promise((resolve) => (onSwitch = () => new Promise(() => resolve())));
    const first = lab.spawnRefloat(...argsFor(['cycle', 'etcd-2', '--yes']));
    await Promise.race([switching, first.done.then(({ stderr }) => assert.fail(stderr))]);
    assertEnds(await power('off', 'etcd-1'), 2, 'OPERATION_IN_PROGRESS', /If it was killed, add --take-over/);
    first.child.kill('SIGKILL');
    await first.done;
    onSwitch = undefined;

    assertEnds(await power('cycle', 'etcd-2', '--take-over'), 0, 'OK', /2 of 3 voters stay healthy/);
    assert.deepEqual([bmcs[0].actions(), bmcs[1].actions(), await permits()], [[], ['ForceRestart'], ['', '', '']]);
  });

  it('stops no member unless those left keep quorum, or the plan announces the outage', async () => {
    assertEnds(await power('off', 'etcd-1', 'etcd-3'), 2, 'QUORUM_AT_RISK', /1 of 3 voters/);
    await lab.hosts[2].stopSshd();
    assertEnds(await power('off', 'etcd-1'), 2, 'QUORUM_AT_RISK', /etcd-3 is unknown/);
    await lab.hosts[2].startSshd();

    const asking = refloatInTerminal(lab, ...argsFor(['off', 'etcd-1']));
    await asking.shows(/Cut the power of etcd-1\?/);
    await lab.hosts[2].killEtcd();
    await lab.awaitHealthy(lab.hosts.slice(0, 2));
    await asking.answer(/\[y\/N\]/, 'y\r');
    assert.match((await asking.done).screen, /PLAN_STALE.*etcd-3 is down/);
    assert.deepEqual([bmcs[0].actions(), bmcs[2].actions(), await permits()], [[], [], ['', '', '']]);

    assertEnds(await power('off', 'etcd-3'), 0, 'OK');
    assertEnds(await power('off', 'etcd-1', '--allow-outage'), 0, 'OK', /OUTAGE of cluster main/);
    assert.deepEqual(
      [bmcs.map((bmc) => bmc.power()), await permits()],
      [
        ['off', 'on', 'off'],
        ['', '', ''],
      ],
    );
  });
});
