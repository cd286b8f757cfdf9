import { stripVTControlCharacters } from 'node:util';
import { quote } from 'shlex';
import { cliEntry, until } from '../lab/index.js';
import { start } from '../lab/run.js';

export const CTRL_C = '\x03';

/** Runs the CLI in a real pseudo-terminal, made by util-linux's `script`. */
export function refloatInTerminal(lab, ...args) {
  const command = `stty cols 200 rows 50; exec ${[process.execPath, cliEntry(), ...args].map(quote).join(' ')}`;
  const env = { ...lab.env, TERM: 'xterm', SHELL: '/bin/sh' };
  const { child, output, done } = start('script', ['-qec', command, '/dev/null'], { env, cwd: lab.dir, input: null });
  const screen = () => stripVTControlCharacters(output.stdout);
  const shows = (pattern) =>
    until(() => pattern.test(screen()), { timeout: 60_000 }).catch(() => {
      throw new Error(`The terminal never showed ${pattern}:\n${screen()}`);
    });
  return {
    shows,
    async answer(pattern, keys) {
      await shows(pattern);
      child.stdin.write(keys);
    },
    done: done.then(({ code }) => ({ code, screen: screen() })),
  };
}
