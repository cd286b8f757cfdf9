import { join } from 'node:path';
import { start } from './run.js';
import { checkout } from './tools.js';

/** The built CLI, or the entry file that REFLOAT_BIN names. */
export const cliEntry = () => process.env.REFLOAT_BIN ?? join(checkout, 'dist/starter/cli/main.js');

function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Starts the CLI. Gives `child`, its `output` so far, and `done`: `{code, signal, stdout, stderr, json}`. */
export function spawnRefloat(args, options) {
  const { done, ...running } = start(process.execPath, [cliEntry(), ...args], options);
  return { ...running, done: done.then((result) => ({ ...result, json: parseJson(result.stdout) })) };
}

export const refloat = (args, options) => spawnRefloat(args, options).done;
