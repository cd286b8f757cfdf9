import { setTimeout as sleep } from 'node:timers/promises';
import { commandLine, descendants, isAlive, readProc } from '../lab/processes.js';

const isRunner = ({ pid }) => commandLine(pid).includes('/starter/runner/');

/** Follows the runner that a CLI process starts, and gives its peak resident memory in MB, or 0 if there was none. */
export async function runnerPeakMemory(cliPid) {
  let runner;
  let peakKiB = 0;
  while (isAlive(cliPid)) {
    runner ??= descendants(cliPid).find(isRunner);
    const [, kiB = 0] = (runner && /^VmHWM:\s+(\d+)/m.exec(readProc(runner.pid, 'status'))) ?? [];
    peakKiB = Math.max(peakKiB, Number(kiB));
    await sleep(runner ? 20 : 200);
  }
  return (peakKiB * 1024) / 1e6;
}
