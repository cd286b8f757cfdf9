// Refloat as its users get it, outside the checkout.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, scratchDir } from '../lab/index.js';
import { start } from '../lab/run.js';
import { checkout } from '../lab/tools.js';
import { assertExit } from './cluster.js';

/** A repository of the checkout's files as they are now, committed or not. */
export async function makeRepository() {
  const cwd = scratchDir();
  const git = (...args) => run('git', ['-c', 'user.name=lab', '-c', 'user.email=lab@lab.invalid', ...args], { cwd });
  await git('init', '--quiet');
  // Either may be a link, which .gitignore does not cover.
  writeFileSync(join(cwd, '.git/ignored'), '/.tools\n/node_modules\n');
  await git('-c', `core.excludesFile=${cwd}/.git/ignored`, '--work-tree', checkout, 'add', '--all');
  await git('commit', '--quiet', '--no-gpg-sign', '--no-verify', '--message', 'All of it');
  return cwd;
}

/** Saves a snapshot with `program`, destroys the lab's data, and has `program` bring it back. */
export async function assertRestoresWith(program, lab, env = lab.env) {
  const succeed = async (...args) => assertExit(await start(program, args, { cwd: lab.dir, env }).done, 0);
  await lab.put('key', program);
  await succeed('snapshot', 'save');
  for (const host of lab.hosts) await host.wipe();

  await succeed('restore', '--snapshot', 'latest', '--yes');

  assert.equal((await lab.dump()).key, program);
}
