import assert from 'node:assert/strict';
import { tools, until } from '../lab/index.js';
import { start } from '../lab/run.js';
import { kill, RESTORE, says, useOperationsLab } from '../support/operations.js';
import { runnerPid, temporalPid } from '../support/processes.js';
import { CTRL_C, refloatInTerminal } from '../support/terminal.js';

describe('operations that are interrupted', function () {
  this.timeout(120_000);
  const rig = useOperationsLab();
  const { expect, holds } = rig;
  let lab, temporalAddress;
  before(() => ({ lab, temporalAddress } = rig));

  describe('with no terminal', () => {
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

    it('is followed through a restart of Temporal, detached by SIGTERM, and cancelled with its runner dead', async () => {
      const { operation } = await expect(0, ...RESTORE, '--detach');
      const watching = lab.spawnRefloat('ops', 'watch', operation, '-o', 'json');
      await says(watching, /ops approve/);
      await kill(temporalPid(lab));
      await expect(0, 'ops', 'show', operation);
      watching.child.kill('SIGTERM');
      const { code, json } = await watching.done;
      assert.deepEqual([code, json.code], [3, 'OPERATION_DETACHED']);

      await kill(runnerPid(lab));
      assert.equal((await expect(2, 'ops', 'cancel')).code, 'CANCELLED');
      await holds('changed');
    });

    it('is abandoned only with agreement, and its runner stops', async () => {
      const { operation } = await expect(0, ...RESTORE, '--detach');
      assert.equal((await expect(2, 'ops', 'abandon')).code, 'CONFIRMATION_REQUIRED');
      assert.match((await expect(0, 'ops', 'abandon', '--yes')).summary, /hosts stay as they are/);
      assert.equal(runnerPid(lab), undefined);
      assert.equal((await expect(3, 'ops', 'watch', operation)).code, 'OPERATION_ABANDONED');
    });
  });

  describe('in a terminal', () => {
    const APPROVAL = /Plan: [^]*Go ahead\?/;
    const INTERRUPT = /Detach and leave it running/;

    it('asks on Ctrl-C, and then detaches or cancels', async () => {
      const first = refloatInTerminal(lab, ...RESTORE);
      await first.shows(APPROVAL);
      await expect(0, 'ops', 'pause');
      await first.answer(APPROVAL, 'y\r');
      await first.answer(/Paused/, CTRL_C);
      await first.answer(INTERRUPT, 'd\r');
      assert.equal((await first.done).code, 3);

      const second = refloatInTerminal(lab, ...RESTORE);
      await second.answer(/already open[^]*Paused/, CTRL_C);
      await second.answer(INTERRUPT, 'c\r');
      const { code, screen } = await second.done;
      assert.equal(code, 2);
      assert.match(screen, /CANCELLED/);
      await holds('changed');
    });
  });

  describe('on shared workers', () => {
    it('says when no worker polls, and passes from a draining worker to the next with no step run twice', async () => {
      const restoring = lab.spawnRefloat(...RESTORE, '--yes', '--task-queue', 'site', '-o', 'json');
      await says(restoring, /No worker polls the task queue site/);
      const first = lab.spawnRefloat('worker', '--task-queue', 'site');
      await says(restoring, /Plan: /);
      first.child.kill('SIGTERM');
      assert.equal((await first.done).code, 0);

      const second = lab.spawnRefloat('worker', '--task-queue', 'site');
      const { code, json } = await restoring.done;
      assert.equal(code, 0);
      await holds('saved');
      const { workflowId } = await expect(0, 'ops', 'show', json.operation);
      const args = ['workflow', 'show', '-w', workflowId, '--address', temporalAddress, '-o', 'json'];
      const { events } = JSON.parse((await start(tools.temporal, args, { env: lab.env }).done).stdout);
      const attempts = events.flatMap((event) => event.activityTaskStartedEventAttributes?.attempt ?? []);
      assert.deepEqual(new Set(attempts), new Set([1]));
      second.child.kill('SIGTERM');
      await second.done;
    });
  });
});
