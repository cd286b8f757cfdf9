import assert from 'node:assert/strict';
import { completionsOf } from '../../../src/starter/cli/completion.js';
import { createProgram } from '../../../src/starter/cli/program.js';

describe('completion', () => {
  for (const [line, expected] of Object.entries({
    res: ['restore'],
    compl: ['completion'],
    'snapshot s': ['save'],
    '-f restore snapshot v': ['verify'],
    'restore --snapshot latest --dry': ['--dry-run'],
    'status -o ': ['text', 'json'],
    'status --output = j': ['json'],
    'hardware power o': ['on', 'off'],
    'hardware power on o': [],
    'restore --snapshot ': [],
  })) {
    it(`of "${line}" is ${expected.join(', ') || 'left to the shell'}`, () =>
      assert.deepEqual(completionsOf(createProgram(), line.split(' ')), expected));
  }
});
