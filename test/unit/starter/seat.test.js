import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Seat } from '../../../src/starter/processes/seat.js';
import { scratchDir } from '../../lab/index.js';
import { start } from '../../lab/run.js';

describe('a seat', () => {
  it('stays with its holder while that lives, and is free once it is killed', async () => {
    const seat = new Seat(scratchDir());
    const { child, done } = start('cat', [], { input: null });
    assert.equal(seat.claim(child.pid).pid, child.pid);
    assert.equal(seat.claim().pid, child.pid);

    child.kill('SIGKILL');
    await done;
    assert.equal(seat.holder(), undefined);
    assert.equal(seat.claim().pid, process.pid);
  });

  it('is free when its pid has gone to another process, as after a reboot', () => {
    const seat = new Seat(scratchDir());
    symlinkSync(JSON.stringify({ pid: process.pid, started: 'before the reboot' }), join(seat.folder, '7'));
    assert.equal(seat.holder(), undefined);
  });
});
