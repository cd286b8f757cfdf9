import assert from 'node:assert/strict';
import { findingsOf } from '../../../src/model/errors.js';

describe("another program's error in a finding", () => {
  it('ends in one full stop, however the program ended it', () => {
    const told = ['No match', 'No match.', 'No match.\n'].map((text) => findingsOf(new Error(text))[0].message);
    assert.deepEqual(told, ['No match.', 'No match.', 'No match.']);
  });
});
