import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tools, until } from '../lab/index.js';
import { start } from '../lab/run.js';
import { RESTORE, useOperationsLab } from '../support/operations.js';
import { whenUp } from '../support/operator.js';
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

    it('runs from `temporal workflow start`, and is approved by `temporal workflow update` only while a plan waits @e2e', async () => {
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
