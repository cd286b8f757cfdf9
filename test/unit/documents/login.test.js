import assert from 'node:assert/strict';
import { parseLogin } from '../../../src/starter/cli/init/draft.js';
import { assertComplaints } from './helpers.js';

describe('a login on the command line of init', () => {
  it('is [USER@]HOST[:PORT]', () => {
    const parsed = ['a', 'me@corp@a:2222', '[fd00::1]:22', 'ops@fd00::1'].map((login) =>
      Object.values(parseLogin(login)),
    );
    assert.deepEqual(parsed, [
      ['a', undefined, undefined],
      ['a', 'me@corp', 2222],
      ['fd00::1', undefined, 22],
      ['fd00::1', 'ops', undefined],
    ]);
  });

  it('is refused otherwise, with no password repeated', async () => {
    for (const login of ['', '@a', 'a@', 'a:0', 'a:70000', 'a:ssh', '-oX@a', 'a b', 'https://a:2379', 'me:hunter2@a']) {
      await assertComplaints(() => parseLogin(login), /^USAGE(?!.*hunter2)/);
    }
  });
});
