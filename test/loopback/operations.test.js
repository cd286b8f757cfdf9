import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tools, until } from '../lab/index.js';
import { start } from '../lab/run.js';
import { kill, RESTORE, says, useOperationsLab } from '../support/operations.js';
import { whenUp } from '../support/operator.js';
import { runnerPid } from '../support/processes.js';
import { refloatInTerminal } from '../support/terminal.js';

describe('operations', function () {
  this.timeout(120_000);
  const rig = useOperationsLab();
  const { expect, holds } = rig;
  let lab, temporalAddress;
  before(() => ({ lab, temporalAddress } = rig));

  describe('with no terminal', () => {
    it('shows the plan and refuses without --yes', async () => {
      const { code, stdout, stderr } = await lab.refloat(...RESTORE);
      assert.equal(code, 2);
      assert.match(stdout, /^Plan: /);
      assert.match(stderr, /CONFIRMATION_REQUIRED/);
      await holds('changed');
    });

    it('waits with --detach, and is paused, approved and resumed by the ops commands', async () => {
      const { operation, workflowId, waitingFor } = await expect(0, ...RESTORE, '--detach');
      assert.equal(waitingFor, 'approval');
      await expect(0, 'ops', 'pause');
      await expect(0, 'ops', 'approve', workflowId);
      await until(async () => (await expect(0, 'ops', 'show', operation)).waitingFor === 'resume');
      await holds('changed');

      assert.equal((await expect(0, 'ops', 'resume')).outcome, 'done');
      await holds('saved');
      const { stdout } = await lab.refloat('ops', 'show', operation);
      assert.match(stdout, /State +done[^]*Plan: [^]*done +etcd-1: /);
      assert.equal((await expect(2, 'ops', 'cancel', operation)).code, 'OPERATION_CLOSED');
    });

    it('stays asleep when its runner dies, until the same command revives it', async () => {
      const { operation } = await expect(0, ...RESTORE, '--detach');
      const watching = lab.spawnRefloat('ops', 'watch', operation);
      await says(watching, /ops approve/);
      assert.equal((await expect(2, ...RESTORE, '--yes')).code, 'OPERATION_IN_PROGRESS');

      await kill(runnerPid(lab));
      const { code, stderr } = await watching.done;
      assert.equal(code, 3);
      assert.ok(stderr.includes(`refloat ops resume ${operation}`));
      assert.match((await lab.refloat('ops', 'list')).stdout, /waiting for approval, with no live runner/);
      assert.equal((await expect(2, 'ops', 'approve')).code, 'NO_WORKER');
      assert.equal(runnerPid(lab), undefined);

      const again = await lab.refloat(...RESTORE, '--yes', '-o', 'json');
      assert.deepEqual([again.code, again.json.operation], [0, operation]);
      assert.match(again.stderr, /hosts now stand as follows.\n +etcd-1 /);
      await holds('saved');
    });
  });

  describe('in a terminal', () => {
    const APPROVAL = /Plan: [^]*Go ahead\?/;

    it('is cancelled when the plan is declined', async () => {
      const terminal = refloatInTerminal(lab, ...RESTORE);
      await terminal.answer(APPROVAL, 'n\r');
      const { code, screen } = await terminal.done;
      assert.equal(code, 2);
      assert.match(screen, /DECLINED/);
      await holds('changed');
    });
  });

  describe('on shared workers', () => {
    const temporal = (...args) =>
      start(tools.temporal, ['workflow', ...args, '--workflow-id', 'by-hand', '--address', temporalAddress], {
        env: lab.env,
      }).done;

    it('runs from `temporal workflow start`, and is approved by `temporal workflow update` only while a plan waits', async () => {
      const worker = await whenUp(lab.spawnRefloat('worker', '-o', 'json'));
      const { documents } = await expect(0, 'validate');
      const input = join(lab.dir, 'restore.json');
      writeFileSync(input, JSON.stringify({ version: 1, documents, options: { snapshot: 'latest' } }));
      await temporal('start', '--type', 'restore', '--task-queue', 'refloat', '--input-file', input);
      const waitsFor = (what) => until(async () => (await expect(0, 'ops', 'show', 'by-hand')).waitingFor === what);
      await waitsFor('approval');
      await temporal('signal', '--name', 'pause');
      assert.equal((await temporal('update', 'execute', '--name', 'approve')).code, 0);
      await waitsFor('resume');

      const again = await temporal('update', 'execute', '--name', 'approve');
      assert.notEqual(again.code, 0);
      assert.match(again.stderr, /No plan is waiting/);
      await temporal('signal', '--name', 'resume');
      assert.equal(JSON.parse((await temporal('result', '-o', 'json')).stdout).result.outcome, 'done');
      await holds('saved');
      worker.child.kill('SIGTERM');
      assert.equal((await worker.done).code, 0);
    });
  });
});
