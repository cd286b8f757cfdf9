import { spawn } from 'node:child_process';

/**
 * Starts a program. `done` gives `{code, signal, stdout, stderr}` when it ends, and `output` grows meanwhile.
 * `input: null` leaves its stdin open.
 */
export function start(command, args, { input = '', ...options } = {}) {
  const child = spawn(command, args, options);
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name]?.setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stdin?.on('error', () => {}); // A program need not read its input.
  if (input !== null) child.stdin?.end(input);
  const done = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => resolve({ code, signal, ...output }));
  });
  return { child, output, done };
}

/** Gives a program's stdout. A failure throws an error that has `code`, `stdout` and `stderr`. */
export async function run(command, args, options) {
  const result = await start(command, args, options).done;
  if (result.code === 0) return result.stdout;
  const what = [command, ...args].join(' ');
  throw Object.assign(new Error(`${what} ended with ${result.code ?? result.signal}:\n${result.stderr}`), result);
}

/** Like `Promise.all` over `items`, but a failure waits for the rest, so that no work outlives a teardown. */
export async function inParallel(items, act) {
  const results = await Promise.allSettled(items.map(act));
  const failure = results.find(({ status }) => status === 'rejected');
  if (failure) throw failure.reason;
  return results.map(({ value }) => value);
}

export const succeeds = (promise) =>
  promise.then(
    () => true,
    () => false,
  );
