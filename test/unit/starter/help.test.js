import assert from 'node:assert/strict';
import { commandsIn, everyCommand, helpOf, parse } from '../../support/command-line.js';

describe('--help', () => {
  for (const [name, command] of everyCommand()) {
    it(`of ${name} has examples of it, which it accepts`, () => {
      const examples = commandsIn(
        /^Examples:\n((?: .*\n)+)/m.exec(helpOf(command))?.[1].replace(/(?<=\S) {2,}.*/g, '') ?? '',
      );
      assert.ok(
        examples.some((words) => `refloat ${words.join(' ')} `.startsWith(`${name} `)),
        'Give it some with withExamples.',
      );
      for (const words of examples) parse(words);
    });
  }

  it('would notice an example with a flag that is gone', () => {
    assert.throws(() => parse(['restore', '--snapshots', 'latest']), /unknown option/);
  });
});
