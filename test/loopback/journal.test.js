import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { Journal } from '../../src/activities/planner/journal.js';
import { SshPool } from '../../src/activities/ssh/pool.js';
import { firstRecord } from '../../src/model/record.js';
import { isAlive, scratchDir, startLoopbackLab, until } from '../lab/index.js';
import { refusal } from '../support/refusal.js';

const permitOf = (operation) => ({
  version: 1,
  operation,
  startedBy: 'a test',
  startedAt: '',
  workflowId: '',
  runId: '',
});

describe("a host's journal", function () {
  this.timeout(60_000);
  let lab, pool, shell, dir;
  before(async () => {
    lab = await startLoopbackLab({ hosts: 1, etcd: false });
    pool = new SshPool();
    shell = pool.shell(lab.documents()[0]);
  });
  beforeEach(() => (dir = scratchDir()));
  after(async () => {
    await pool?.close();
    await lab?.down();
  });

  const journalOf = (operation) => new Journal(shell, join(dir, 'state'), operation);
  const script = (text, more) => ({ name: 'test', command: 'sh', args: ['-c', text], env: { DIR: dir }, ...more });
  const read = (name) => readFileSync(join(dir, name), 'utf8');
  const written = (name) => until(() => read(name).trim());
  const WAIT_FOR_GO = 'echo ran >>"$DIR/runs"; until [ -e "$DIR/go" ]; do sleep 0.05; done; echo over';

  async function permitted(operation, earlier = []) {
    const journal = journalOf(operation);
    await journal.permit(permitOf(operation), earlier);
    return journal;
  }

  it('starts one copy of a step however many ask, and gives each its exit code and output', async () => {
    const journal = await permitted('one');
    const step = script('echo ran >>"$DIR/runs"; sleep 0.2; echo said; exit 7');

    const results = await Promise.all(Array.from({ length: 20 }, () => journal.run('001-test', step)));

    assert.equal(read('runs'), 'ran\n');
    for (const result of results) assert.deepEqual(result, { state: 'exited', code: 7, output: 'said' });
  });

  it('keeps a step running through a restart of sshd, and attaches to it again', async () => {
    const journal = await permitted('one');
    const cut = journal.run('001-test', script(WAIT_FOR_GO)).catch((error) => error);
    await written('runs');
    await lab.hosts[0].stopSshd();
    assert.equal((await cut).transient, true);
    await lab.hosts[0].startSshd();

    const attached = journal.run('001-test', script(WAIT_FOR_GO));
    writeFileSync(join(dir, 'go'), '');

    assert.deepEqual(await attached, { state: 'exited', code: 0, output: 'over' });
    assert.equal(read('runs'), 'ran\n');
  });

  it('reports a step whose processes all died as interrupted, and does not start it again', async () => {
    const journal = await permitted('one');
    const step = script('echo ran >>"$DIR/runs"; kill -s KILL 0');

    assert.equal((await journal.run('001-test', step)).state, 'interrupted');
    assert.equal((await journal.run('001-test', step)).state, 'interrupted');
    assert.equal(read('runs'), 'ran\n');
  });

  it('passes arguments and variables as text', async () => {
    const odd = `a b 'c' "$(d)" \\ \`e\`\n-f`;
    const step = script('printf "%s|%s" "$0" "$ODD"', { env: { ODD: odd } });
    step.args.push(odd);
    assert.equal((await (await permitted('one')).run('001-test', step)).output, `${odd}|${odd}`);
  });

  it('refuses the permit, steps, uploads and records of any operation but the holder', async () => {
    await permitted('one');
    const rival = journalOf('two');

    await refusal(rival.permit(permitOf('two'), []), 'OPERATION_IN_PROGRESS', /one, started by a test/);
    await refusal(rival.run('001-test', script('touch "$DIR/ran"')), 'PERMIT_LOST');
    await refusal(rival.upload(1, join(dir, 'a/b/ran'), 1, '600', Readable.from(['x'])), 'PERMIT_LOST');
    await refusal(rival.writeRecord(firstRecord('id', { members: [], leftOut: [] })), 'PERMIT_LOST');
    await rival.revoke();

    assert.ok(!existsSync(join(dir, 'ran')) && !existsSync(join(dir, 'a')));
    assert.deepEqual(await rival.show(), { permit: permitOf('one'), record: undefined });
  });

  it("ends every process of the holder's steps before a take-over returns, and fences it for good", async () => {
    const first = await permitted('one');
    const stubborn = script('trap "" TERM; sleep 600 & echo $! >"$DIR/pid"; wait', { background: true });
    await first.run('001-test', stubborn);
    const pid = Number(await written('pid'));

    const second = await permitted('two', ['one']);
    assert.equal(isAlive(pid), false);
    await second.revoke();

    await refusal(first.permit(permitOf('one'), []), 'PERMIT_LOST');
  });

  it('refuses a step that arrives after a halt, and takes a later one', async () => {
    const journal = await permitted('one');
    await journal.halt(2);

    await refusal(journal.run('001-late', script('touch "$DIR/ran"')), 'JOURNAL_FAILED', /halted/);
    assert.equal((await journal.run('002-undo', script('true'))).code, 0);
    assert.ok(!existsSync(join(dir, 'ran')));
  });

  it('never gives an upload that was cut short its name', async () => {
    const journal = await permitted('one');
    const path = join(dir, 'work/one/file');

    await refusal(journal.upload(1, path, 10, '600', Readable.from(['short'])), 'JOURNAL_FAILED');
    assert.ok(!existsSync(path));
    await journal.upload(1, path, 5, '600', Readable.from(['whole']));
    assert.equal(readFileSync(path, 'utf8'), 'whole');
  });

  it('keeps the first record that it is offered, with fields it does not know, and refuses a newer format', async () => {
    const journal = journalOf('one');
    const record = { ...firstRecord('first', { members: [], leftOut: [] }), addedLater: true };
    await journal.seedRecord(record);
    assert.deepEqual((await journal.seedRecord({ ...record, clusterId: 'second' })).record, record);

    writeFileSync(join(dir, 'state/record.json'), '{"version": 2}\n');
    await refusal(journal.show(), 'STATE_UNREADABLE', /format 2, from a newer Refloat/);
  });
});
