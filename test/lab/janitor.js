// Cleans up one workspace once its stdin closes. See workspace.js.
import { spawnSync } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { commandLine, killProcesses, processTrees, readProc } from './processes.js';
import { OWNER_VARIABLE } from './workspace.js';

const [dir, teardown, ...teardownArgs] = process.argv.slice(2);

function isOwned({ pid, name }) {
  // sshd overwrites its environment with its title, so it is known by its settings file.
  if (name === 'sshd' && commandLine(pid).includes(` -f ${dir}/`)) return true;
  return readProc(pid, 'environ').split('\0').includes(`${OWNER_VARIABLE}=${dir}`);
}

function attempt(command, args) {
  const { status, stderr } = spawnSync(command, args, { encoding: 'utf8' });
  if (status === 0) return;
  console.error(stderr);
  process.exitCode = 1;
}

await text(process.stdin).catch(() => {});
for (let owned; (owned = processTrees(isOwned)).length > 0;) await killProcesses(owned);
if (teardown) attempt(teardown, teardownArgs);
// Tests take permissions away from folders.
spawnSync('find', [dir, '-xdev', '-type', 'd', '!', '-perm', '-u=rwx', '-exec', 'chmod', 'u+rwx', '{}', ';']);
attempt('rm', ['-rf', '--one-file-system', dir]);
