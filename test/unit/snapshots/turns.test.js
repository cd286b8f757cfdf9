import assert from 'node:assert/strict';
import { setImmediate as settle } from 'node:timers/promises';
import { Turns } from '../../../src/activities/backups/turns.js';

/** Backups that run until they are told how to end. */
function queueOf(atOnce) {
  const turns = new Turns(atOnce);
  const begun = [];
  function ask(name, timeoutMs = 3_600_000) {
    const stop = new AbortController();
    const backup = { cancel: () => stop.abort() };
    backup.done = turns.take({ signal: stop.signal, limits: { timeoutMs } }, () => {
      begun.push(name);
      return new Promise((end, fail) => Object.assign(backup, { end, fail }));
    });
    return backup;
  }
  return { ask, begun: () => settle().then(() => begun.join('')) };
}

describe("a worker's backups", () => {
  it('stream a few at a time and in order, whether the earlier ones succeed or fail', async () => {
    const { ask, begun } = queueOf(2);
    const [a, b] = [...'abcd'].map((name) => ask(name));
    assert.equal(await begun(), 'ab');
    b.end('saved');
    assert.equal(await b.done, 'saved');
    assert.equal(await begun(), 'abc');
    a.fail(new Error('store full'));
    await assert.rejects(a.done, /store full/);
    assert.equal(await begun(), 'abcd');
  });

  it('neither begin nor keep their place once cancelled, even when stuck', async () => {
    const { ask, begun } = queueOf(1);
    const [stuck, waiting] = [...'abc'].map((name) => ask(name));
    assert.equal(await begun(), 'a');
    waiting.cancel();
    await assert.rejects(waiting.done, { name: 'AbortError' });
    stuck.cancel();
    assert.equal(await begun(), 'ac');
  });

  it('go out of turn when those before them hang', async () => {
    const turns = new Turns(1);
    const call = { signal: new AbortController().signal, limits: { timeoutMs: 40 } };
    void turns.take(call, () => new Promise(() => undefined));
    assert.equal(await turns.take(call, async () => 'saved'), 'saved');
  });
});
