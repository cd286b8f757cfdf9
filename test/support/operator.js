// Runs the CLI with no hosts: an empty home, and the long-running commands `ui` and `worker`.
import { mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { refloat, spawnRefloat, tools, until } from '../lab/index.js';
import { makeWorkspace } from '../lab/workspace.js';

/** Has the `env`, `dir`, `refloat`, `spawnRefloat` and `down` of a lab. */
export function makeOperator(variables = {}) {
  const { dir, mark, remove } = makeWorkspace();
  const home = join(dir, 'home');
  mkdirSync(home);
  const PATH = tools.bin + delimiter + process.env.PATH;
  const env = { ...mark, PATH, HOME: home, REFLOAT_HOME: join(dir, 'state $(of) mine?'), ...variables };
  return {
    dir,
    env,
    down: remove,
    refloat: (...args) => refloat(args, { env, cwd: dir }),
    spawnRefloat: (...args) => spawnRefloat(args, { env, cwd: dir }),
  };
}

/** Waits for the JSON document that `ui` or `worker` prints once it is up, and adds its fields. */
export async function whenUp(command) {
  const parse = () => JSON.parse(command.output.stdout);
  const first = await Promise.race([until(parse, { what: 'the command to come up' }), command.done]);
  if (first.address === undefined) throw new Error(`The command ended early: ${command.output.stderr}`);
  return { ...command, ...first };
}
