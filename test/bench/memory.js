import { setTimeout as sleep } from 'node:timers/promises';
import { commandLine, descendants, isAlive, readProc } from '../lab/processes.js';

const TICK_MS = 10;

/** In MB, or 0 once the process is gone. `field` is VmRSS for the resident size, or VmHWM for its peak. */
export function memoryOf(pid, field) {
  const [, kiB = 0] = new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(readProc(pid, 'status')) ?? [];
  return (Number(kiB) * 1024) / 1e6;
}

export function processorMsOf(pid) {
  const [user, system] = readProc(pid, 'stat').split(') ')[1].split(' ').slice(11, 13).map(Number);
  return (user + system) * TICK_MS;
}

const isRunner = ({ pid }) => commandLine(pid).includes('/starter/runner/');

/** Follows the runner that a CLI process starts, and gives its peak resident memory in MB, or 0 if there was none. */
export async function runnerPeakMemory(cliPid) {
  let runner;
  let peak = 0;
  while (isAlive(cliPid)) {
    runner ??= descendants(cliPid).find(isRunner);
    if (runner) peak = Math.max(peak, memoryOf(runner.pid, 'VmHWM'));
    await sleep(runner ? 20 : 200);
  }
  return peak;
}
