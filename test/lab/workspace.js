import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const OWNER_VARIABLE = 'LAB_WORKSPACE';

/**
 * A temporary folder, which also owns every process that has `mark` in its environment. A janitor process ends
 * those and removes the folder when its stdin closes: at `remove()`, or when this process dies in any way.
 * `teardown` is a command for it to run first, and `hold` are file descriptors to keep open until it is done.
 */
export function makeWorkspace({ teardown = [], hold = [] } = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'refloat-lab-')));
  const janitor = spawn(process.execPath, [fileURLToPath(new URL('janitor.js', import.meta.url)), dir, ...teardown], {
    cwd: '/',
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: ['pipe', 'ignore', 'inherit', ...hold],
  });
  const ended = once(janitor, 'exit');
  janitor.unref();
  janitor.stdin.unref();

  async function remove() {
    janitor.ref();
    janitor.stdin.destroy();
    const [code] = await ended;
    if (code !== 0) throw new Error(`Could not clean up ${dir}.`);
  }
  return { dir, mark: { [OWNER_VARIABLE]: dir }, remove };
}

let shared;

/** A new folder that lasts as long as this process. */
export function scratchDir() {
  shared ??= makeWorkspace();
  return mkdtempSync(join(shared.dir, 'scratch-'));
}
