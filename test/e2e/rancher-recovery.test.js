import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, startRancherLab, until } from '../lab/index.js';
import { asColleague, assertExit, expectExit, fileWith, findingOf } from '../support/cluster.js';
import { after, before as ahead, killRunner, RESTORE, restoreUpTo } from '../support/faults.js';
import { newestHistory } from '../support/histories.js';
import { journalsOf } from '../support/journals.js';
import { inKubernetesLab, markLater, saveMarked } from '../support/kubernetes.js';
import { assertWhole, settingsOn } from '../support/rancher-restore.js';
import { resetTraps, stepsRun } from '../support/step-traps.js';

const onSeed = (point) => ({ ...point, victim: 0 });

async function assertRefused(lab, code, ...args) {
  await resetTraps(lab);
  const finding = findingOf(await expectExit(lab, 2, ...args), code);
  assert.deepEqual((await Promise.all(lab.hosts.map(stepsRun))).flat(), []);
  return finding;
}

inKubernetesLab(
  'a restore of RKE2 that is interrupted',
  () => startRancherLab({ distribution: 'rke2', servers: 2 }),
  (lab) => {
    before(() => saveMarked(lab()));

    it('keeps its seed, and resets once, when it is resumed from a reordered file', async () => {
      await markLater(lab());
      const command = await restoreUpTo(lab(), onSeed(after('restore (cluster reset)')));
      await killRunner(lab(), command);
      await command.release();
      const { operation } = await expectExit(
        lab(),
        0,
        ...RESTORE,
        '-f',
        fileWith(lab(), (hosts) => hosts.reverse()),
      );
      const resets = (await journalsOf(lab().servers, operation)).filter(
        ({ step }) => step === 'restore-cluster-reset',
      );
      assert.deepEqual(
        resets.map(({ host }) => host),
        ['server-1'],
      );
      await assertWhole(lab(), ['mark-saved']);
    });

    it('ends in the same result when the seed reboots in the middle of its reset', async () => {
      const [seed] = lab().servers;
      await markLater(lab());
      const command = await restoreUpTo(lab(), onSeed(ahead('restore (cluster reset)')));
      await command.release();
      await until(() => seed.sh(`ls '${seed.dataDir}/member'`), { interval: 20, what: 'the reset to write data' });
      await seed.reboot();
      assertExit(await command.done, 0);
      await assertWhole(lab(), ['mark-saved']);
    });

    it('rolls back when the reset exits 0 without having finished', async () => {
      const [seed] = lab().servers;
      const marks = await markLater(lab());
      const command = await restoreUpTo(lab(), onSeed(ahead('restore (cluster reset)')));
      await command.release();
      await seed.sh(`until [ -e '${seed.dataDir}/member' ]; do sleep 0.01; done; pkill -TERM -x rke2`);
      const { log } = findingOf(assertExit(await command.done, 1), 'STEP_FAILED');
      assert.equal(log.at(-1), 'the cluster reset did not finish, and exited with 0');
      await assertWhole(lab(), marks);
    });

    it('is taken back by a colleague with `start --take-over`', async () => {
      const marks = await markLater(lab());
      await killRunner(lab(), await restoreUpTo(lab(), after('set the server URL')));
      await expectExit(asColleague(lab(), randomUUID()), 0, 'start', '--take-over', '--yes');
      await assertWhole(lab(), marks);
      await expectExit(lab(), 0, 'ops', 'abandon', '--yes');
    });

    it("never lets the first server found an empty cluster, and goes on from the other's data", async () => {
      const [first, second] = lab().servers;
      const marks = await markLater(lab());
      await first.wipe();
      await expectExit(lab(), 0, 'restore', '--from-member', second.name, '--yes');
      await assertWhole(lab(), marks);
    });

    it("copes with `log:`, with `-s` in a unit, with a killall that hangs and a start that fails at first, and keeps the operator's own keys", async () => {
      const [seed, joiner] = lab().servers;
      await markLater(lab());
      await seed.sh(`mkdir -p ${seed.configFile}.d && echo 'log: /var/log/rke2.log' >${seed.configFile}.d/log.yaml`);
      await joiner.sh(`sed -i 's|^ExecStart=.*rke2 server|& -s ${seed.supervisorUrl}|' ${joiner.unitFile}
    sed -i 's|^ExecStart=.*|ExecStartPre=/bin/sh -c "echo >>/run/tries; sed -n 5p /run/tries \\| grep -q ^"\\n&|' ${joiner.unitFile}
    systemctl daemon-reload
    echo mine >'${joiner.rancherDir}/server/tls/root-ca.key'
    mv ${joiner.killall} ${joiner.killall}.real
    printf '#!/bin/sh\\nmv $0.real $0; $0; sleep 9999\\n' >${joiner.killall} && chmod 755 ${joiner.killall}`);
      await expectExit(lab(), 0, ...RESTORE);
      await assertWhole(lab(), ['mark-saved']);
      assert.equal(await joiner.sh(`cat '${joiner.rancherDir}/server/tls/root-ca.key'`), 'mine\n');
      assert.equal(await joiner.sh('wc -l </run/tries'), '5\n');
    });

    it("comes back when every server has lost its whole folder, and a joiner's token pins another CA", async () => {
      const joiner = lab().servers[1];
      for (const host of lab().servers) {
        await host.killAll();
        await host.sh(`rm -rf '${host.rancherDir}/server'`);
      }
      await joiner.sh(`sed -i -E 's/K10[0-9a-f]{64}/K10${'0'.repeat(64)}/' ${joiner.configFile}`);
      const { next } = await expectExit(lab(), 0, ...RESTORE);
      assert.ok(next.some((line) => line.includes('zz-refloat-token.yaml')));
      await assertWhole(lab(), ['mark-saved']);
    });
  },
);

inKubernetesLab(
  'k3s with two servers and two agents',
  () => startRancherLab({ distribution: 'k3s', servers: 2, agents: 2 }),
  (lab) => {
    const node = (name) => JSON.stringify({ apiVersion: 'v1', kind: 'Node', metadata: { name } });
    const withoutSecondAgent = (hosts) => hosts.pop();

    before(() => saveMarked(lab()));

    it('refuses a half-written snapshot, and a file that calls it RKE2, with nothing stopped', async () => {
      const half = join(lab().dir, 'half.db');
      writeFileSync(half, readFileSync(join(lab().store, 'main', 'base.db')).subarray(0, 100_000));
      await assertRefused(lab(), 'SNAPSHOT_TRUNCATED', 'restore', '--snapshot', half, '--yes');
      const file = fileWith(lab(), (_, cluster) => (cluster.spec.distribution = 'rke2'));
      await assertRefused(lab(), 'DISTRIBUTION_MISMATCH', ...RESTORE, '-f', file);
    });

    it('removes a Node that no longer exists, keeps a live one that is not in the file, and kills pods on request', async () => {
      const [agent] = lab().agents;
      await lab().kubectl(['create', '-f', '-'], { input: node('sold') });
      await expectExit(lab(), 0, 'snapshot', 'save', '--name', 'with-sold');
      const pod = await agent.podPid();
      const file = fileWith(lab(), withoutSecondAgent);
      const flags = ['--remove-stale-nodes', '--kill-worker-pods', '--yes', '-f', file];
      const { plan, result } = await expectExit(lab(), 0, 'restore', '--snapshot', 'with-sold', ...flags);
      assert.ok(plan.warnings.some((warning) => warning.includes('(agent-2, sold)')));
      assert.deepEqual([result.staleNodes, result.removedNodes], [['sold'], ['sold']]);
      assert.doesNotMatch(await lab().kubectl(['get', 'nodes', '-o', 'name']), /sold/);
      await lab().awaitHealthy();
      assert.notEqual(await agent.podPid(), pod);
    });

    it('finds a changed token before it stops anything, takes the older one by reference, and undoes that too', async () => {
      const [older, newer] = [(await lab().token()).trim(), 'a-newer-token-with-$(quirks)'];
      await lab().rotateToken(newer);
      const [marks, settings] = await Promise.all([markLater(lab()), settingsOn(lab().hosts)]);
      const [wrong, right] = ['wrong', 'right'].map((name) => join(lab().dir, `${name} token`));
      writeFileSync(wrong, 'not-the-token\n');
      writeFileSync(right, `\uFEFF${older}\r\n`);
      assert.match((await assertRefused(lab(), 'TOKEN_MISMATCH', ...RESTORE)).remedy, /--token-file/);
      assert.match(
        (await assertRefused(lab(), 'TOKEN_MISMATCH', ...RESTORE, '--token-file', wrong)).message,
        /given token/,
      );

      const restored = await lab().refloat(...RESTORE, '--token-file', right, '-o', 'json');
      assert.ok(assertExit(restored, 0).next.some((line) => line.includes('zz-refloat-token.yaml')));
      await assertWhole(lab(), ['mark-saved']);
      const told = [restored.stdout, restored.stderr, JSON.stringify(await newestHistory(lab(), { decoded: true }))];
      for (const host of lab().hosts)
        told.push(await host.sh(`cat ${host.stateDir}/journal/*/*.* ; journalctl -u 'refloat-*' -u init.scope`));
      told.push(await run('sh', ['-c', 'cat "$0"/*/*.log 2>/dev/null; true', lab().env.REFLOAT_HOME]));
      for (const password of [older.split(':').at(-1), newer])
        assert.ok(!told.join().includes(password), 'a token was given away');

      for (const host of lab().hosts) await host.sh(`systemctl restart --no-block ${host.unit}`);
      await lab().awaitHealthy();

      await expectExit(lab(), 0, 'undo', '--yes');
      await assertWhole(lab(), marks);
      await lab().awaitHealthy();
      assert.deepEqual(await settingsOn(lab().hosts), settings);
    });
  },
);

inKubernetesLab(
  'k3s with 3 servers and 200 agents',
  () => startRancherLab({ distribution: 'k3s', agents: 2 }),
  (lab) => {
    it('reports the 198 that are unreachable, is not held up by them, and keeps its history under 10,000 events', async () => {
      await saveMarked(lab());
      const file = fileWith(lab(), (hosts) => {
        const { metadata, spec, ...rest } = hosts.at(-1);
        for (let number = 3; number <= 200; number++) {
          // A port of a lab host on which nothing listens.
          const ssh = { ...spec.ssh, port: 20_000 + number };
          hosts.push({ ...rest, metadata: { ...metadata, name: `agent-${number}` }, spec: { ...spec, ssh } });
        }
      });
      const { result } = await expectExit(lab(), 0, ...RESTORE, '--worker-batch', '1', '-f', file);
      const count = (wanted) => result.workers.filter(({ state }) => state === wanted).length;
      assert.deepEqual([count('restarted'), count('failed')], [2, 198]);
      const { events } = await newestHistory(lab());
      console.log(`      ${events.length} events, with the agents one at a time`);
      assert.ok(events.length < 10_000);
      await assertWhole(lab(), ['mark-saved']);
    });
  },
);
