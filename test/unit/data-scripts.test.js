import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { instructionScript } from '../../src/activities/planner/instruction-script.js';
import { etcd } from '../../src/distributions/etcd/index.js';
import { run, scratchDir } from '../lab/index.js';
import { member } from '../support/situations.js';

const FIRST_WAL = 'member/wal/0000000000000000-0000000000000000.wal';

describe("the scripts that swap a member's data", () => {
  let dir, one, swap;
  const at = (path) => join(dir, path);
  const write = (path, text) => {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), text);
  };
  const live = () => readFileSync(at(`data/${FIRST_WAL}`), 'utf8');
  const apply = async (...instructions) => {
    let output;
    for (const instruction of instructions.flat()) output = await run('sh', ['-c', instructionScript(instruction)]);
    return output.trim();
  };
  const phase = (name) => etcd[name](swap)[0][0].instruction;
  const rollBack = () => apply(etcd.putBack(one, 'op'), etcd.discard(one, 'op'));

  beforeEach(() => {
    dir = scratchDir();
    one = member(1, 'stopped', {
      stateDir: at('state'),
      settings: { service: { kind: 'commands', start: 'true', stop: 'true' }, clientUrls: ['http://localhost:2379'] },
      facts: { dataDir: at('data'), dataWork: at('work') },
    });
    swap = { operation: 'op', members: [one] };
    write(`data/${FIRST_WAL}`, 'original');
    write(`work/op/new/${FIRST_WAL}`, 'restored');
    write('work/op/staged', '');
    write('state/hold', '');
  });

  it('may each be repeated, in both directions', async () => {
    await apply(phase('removeData'), phase('removeData'), phase('restore'), phase('restore'));
    assert.equal(live(), 'restored');
    await apply(etcd.putBack(one, 'op'));
    await rollBack();
    assert.equal(live(), 'original');
    assert.ok(!existsSync(at('work')));
  });

  it('leave the original alone when a person has deleted the staged data', async () => {
    rmSync(at('work/op/new'), { recursive: true });
    await rollBack();
    assert.equal(live(), 'original');
  });

  it('keep a member held, and do not start it empty, when a person has deleted the set-aside data', async () => {
    await apply(phase('removeData'), phase('restore'));
    rmSync(at('work/op/old'), { recursive: true });
    await assert.rejects(apply(etcd.putBack(one, 'op'), etcd.startAsItIs(one, 'op')), /no data/);
    assert.ok(existsSync(at('state/hold')));
  });

  it('never rename onto a folder that etcd made again, and keep that folder when rolling back', async () => {
    await apply(phase('removeData'));
    write(`data/${FIRST_WAL}`, 'founded out of turn');

    await assert.rejects(apply(phase('restore')), /in the way/);
    await rollBack();

    assert.equal(live(), 'original');
    assert.match(readdirSync(at('work/op')).join(), /^stray-\d+$/);
  });

  it('move nothing once the hold is gone', async () => {
    rmSync(at('state/hold'));
    await assert.rejects(apply(phase('removeData')), /hold is gone/);
    assert.equal(live(), 'original');
  });

  it('do not go on to the kill when the hold cannot be written', async () => {
    one.settings.service.stop = `touch '${at('stopped')}'`;
    write('bin/sync', '#!/bin/sh\nexit 1\n');
    await run('chmod', ['+x', at('bin/sync')]);
    const script = instructionScript(etcd.stopAgain(one, 'op')[0]);
    await assert.rejects(run('sh', ['-c', script], { env: { PATH: `${at('bin')}:${process.env.PATH}` } }));
    assert.ok(!existsSync(at('stopped')));
  });

  it('take a member to have served when its log names a client URL, or has outgrown its first file', async () => {
    const hasServed = () => apply(etcd.hasServed(swap, one));
    assert.equal(await hasServed(), 'no');
    write(`data/${FIRST_WAL}`, '\0http://192.0.2.1:2379\0');
    assert.equal(await hasServed(), 'yes');
    write(`data/${FIRST_WAL}`, 'nothing');
    renameSync(at(`data/${FIRST_WAL}`), at('data/member/wal/0000000000000009-00000000000f0000.wal'));
    assert.equal(await hasServed(), 'yes');
  });
});
