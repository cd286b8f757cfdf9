import assert from 'node:assert/strict';
import { startRancherLab } from '../lab/index.js';
import { expectExit } from '../support/cluster.js';
import { RESTORE } from '../support/faults.js';
import { assertMarks, inKubernetesLab, markLater, saveMarked } from '../support/kubernetes.js';
import { assertWhole, restoresInOrder, settingsOn } from '../support/rancher-restore.js';
import { failAt, resetTraps } from '../support/step-traps.js';

/** Each step before the first quorum, with the index of the server that it fails on. */
const BEFORE_QUORUM = [
  ['hold the server down', 1],
  ['kill all', 2],
  ['remove etcd data', 1],
  ['remove manifests', 0],
  ['remove the server URL', 0],
  ['restore (cluster reset)', 0],
  ['set the server URL', 2],
];

/** What a rollback must give back, besides the data. */
function filesOn(servers) {
  const read = (host) =>
    host.sh(
      `cd '${host.rancherDir}/server' && ls manifests && cat token db/etcd/name && sha256sum tls/*.key tls/etcd/*.key cred/passwd`,
    );
  return Promise.all([settingsOn(servers), ...servers.map(read)]);
}

// Between them, the two fail each step both before it acts and after.
for (const [distribution, when] of [
  ['rke2', 'after'],
  ['k3s', 'before'],
]) {
  const start = () => startRancherLab({ distribution, agents: 2, loadBalancer: true });

  inKubernetesLab(`${distribution} on three servers and two agents, behind a load balancer`, start, (lab) => {
    before(() => saveMarked(lab()));

    it("is restored in the order that the hosts' journals show, with its settings as they were", () =>
      restoresInOrder(lab()));

    for (const [step, index, moment = when] of [...BEFORE_QUORUM, ['start the server', 0, 'before']]) {
      it(`puts everything back when "${step}" fails ${moment} it acts`, async () => {
        const { servers } = lab();
        const [marks, files] = await Promise.all([markLater(lab()), filesOn(servers)]);
        await failAt(servers[index], moment, step);
        const { findings } = await expectExit(lab(), 1, ...RESTORE);
        assert.deepEqual(
          findings.map(({ code, host }) => [code, host]),
          [['STEP_FAILED', servers[index].name]],
        );
        await assertWhole(lab(), marks);
        assert.deepEqual(await filesOn(servers), files);
      });
    }

    it('stops for a person when a server fails to join, keeps both sets of data, and can be undone', async () => {
      const { servers } = lab();
      const marks = await markLater(lab());
      await failAt(servers[1], 'before', 'start the server');
      const { operation, hosts, next } = await expectExit(lab(), 3, ...RESTORE);
      assert.ok(next.some((line) => line.startsWith('Not restarted: agent-1, agent-2.')));
      assert.deepEqual(
        hosts.map(({ state }) => /^(serving|held down, with no data)/.exec(state)?.[1]),
        ['serving', 'held down, with no data', 'held down, with no data'],
      );
      await assertMarks(lab(), [servers[0]], ['mark-saved']);
      for (const host of servers) await host.sh(`test -s '${host.dataDir}.refloat/${operation}/old/member/snap/db'`);

      await resetTraps(lab());
      await expectExit(lab(), 0, 'undo', '--yes');
      await assertWhole(lab(), marks);
    });

    it('is done, and says what is left, when tidying up and an agent fail', async () => {
      const { servers, agents } = lab();
      await markLater(lab());
      for (const [index, step] of ['put the server URL back', 'lift the hold', 'remove working files'].entries()) {
        await failAt(servers[index], when, step);
      }
      await failAt(agents[0], when, 'restart the worker');
      const { next, result } = await expectExit(lab(), 0, ...RESTORE);
      assert.deepEqual(
        result.workers.map(({ state }) => state),
        ['failed', 'restarted'],
      );
      assert.equal(next.filter((line) => /^Tidying up failed on server-\d.*`refloat start`/.test(line)).length, 3);

      await resetTraps(lab());
      await expectExit(lab(), 0, 'start', '--yes');
      await assertWhole(lab(), ['mark-saved']);
    });
  });
}
