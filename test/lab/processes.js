import { readdirSync, readFileSync } from 'node:fs';
import { until } from './until.js';

/** A file under /proc/PID, or '' when the process has gone or belongs to someone else. */
export function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function describe(pid) {
  const [, name, state, parent] = /^\d+ \((.*)\) (\S) (\d+)/s.exec(readProc(pid, 'stat')) ?? [];
  // A zombie holds its files and ports until its last thread has ended.
  const ended = !state || (state === 'Z' && !/^Threads:\s+(?!1$)\d+$/m.test(readProc(pid, 'status')));
  return ended ? undefined : { pid, parent: Number(parent), name };
}

export const isAlive = (pid) => describe(pid) !== undefined;

export const commandLine = (pid) => readProc(pid, 'cmdline').replaceAll('\0', ' ');

/** The live processes that `isRoot` picks and all their descendants, as `{pid, parent, name}`. */
export function processTrees(isRoot) {
  const all = readdirSync('/proc').flatMap((entry) => (/^\d+$/.test(entry) && describe(Number(entry))) || []);
  const found = new Set(all.filter(isRoot));
  for (const { pid } of found) all.filter(({ parent }) => parent === pid).forEach((child) => found.add(child));
  return [...found];
}

export const descendants = (pid) => processTrees(({ parent }) => parent === pid);

/** Sends SIGKILL to each, and waits until all have gone. */
export async function killProcesses(processes) {
  for (const { pid } of processes) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
  await until(() => !processes.some(({ pid }) => isAlive(pid)), { interval: 10, what: 'killed processes to end' });
}
