import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';

/** Starts a process that outlives this one and its terminal, and holds neither's output open. */
export function spawnDetached(
  command: string,
  args: string[],
  { log, stdin = 'ignore', ...options }: SpawnOptions & { log: string; stdin?: 'ignore' | 'pipe' },
): ChildProcess {
  const output = openSync(log, 'a', 0o600);
  try {
    const child = spawn(command, args, { ...options, detached: true, stdio: [stdin, output, output] });
    child.unref();
    return child;
  } finally {
    closeSync(output);
  }
}
