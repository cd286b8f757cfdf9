import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** A pid alone is reused, above all after a reboot, so a process is known by when it started too. */
export interface ProcessId {
  pid: number;
  started: string;
}

function startOnLinux(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [state, startTicks] = [fields[0], fields[19]];
    if (state === 'Z') return undefined;
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}+${startTicks}`;
  } catch {
    return undefined;
  }
}

function startByPs(pid: number): string | undefined {
  const env = { PATH: process.env.PATH, TZ: 'UTC', LC_ALL: 'C' };
  return spawnSync('ps', ['-o', 'lstart=', '-p', String(pid)], { encoding: 'utf8', env }).stdout?.trim() || undefined;
}

const startOf = process.platform === 'linux' ? startOnLinux : startByPs;

export function identify(pid = process.pid): ProcessId {
  return { pid, started: startOf(pid) ?? 'already ended' };
}

export function isAlive({ pid, started }: ProcessId): boolean {
  return startOf(pid) === started;
}

/** Asks a process to end, and kills it if it has not done so in time. */
export async function endProcess(target: ProcessId, patienceMs: number): Promise<void> {
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    try {
      if (isAlive(target)) process.kill(target.pid, signal);
    } catch (error) {
      if (isAlive(target)) throw error;
    }
    const deadline = Date.now() + patienceMs;
    while (isAlive(target) && Date.now() < deadline) await sleep(20);
  }
}
