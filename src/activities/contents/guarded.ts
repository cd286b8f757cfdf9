// A folder and programs that cannot outlive this process. Each is watched by a shell in a session of its own, which
// takes the end of its input for this process's death, however that came.
import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { digestOf } from '../../model/digest.js';
import { RefloatError, sentenceOf } from '../../model/errors.js';
import { scratchRoot } from '../backups/scratch.js';
import { systemCode } from '../snapshots/errors.js';

/** A program that is being killed at the same moment may write once more. */
const REMOVE_AT_END = 'read -r _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }';
const KILL_AT_END =
  'exec 3<&0; "$@" </dev/null 3<&- & job=$!; { read -r _ <&3; kill -9 $job; } & wait $job; kill -9 $!';

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) !== 'ESRCH';
  }
}

/** A power cut takes the watching shell too. Another machine may share the home, and its pids mean nothing here. */
async function sweep(stem: string): Promise<void> {
  for (const name of await readdir(scratchRoot())) {
    const pid = name.startsWith(stem) ? parseInt(name.slice(stem.length), 10) : NaN;
    if (pid > 0 && !isRunning(pid)) await rm(join(scratchRoot(), name), { recursive: true, force: true });
  }
}

export interface Guarded {
  hasEnded(): boolean;
  end(): Promise<void>;
}

function guard(child: ChildProcess): Guarded {
  const ended = once(child, 'exit').catch(() => undefined);
  return {
    hasEnded: () => child.exitCode !== null || child.signalCode !== null || child.pid === undefined,
    async end() {
      child.stdin?.destroy();
      await ended;
    },
  };
}

/** A place for copies of a cluster's data, which hold its secrets. Whoever needs the folder makes it, as a private one. */
export async function guardedFolder(): Promise<Guarded & { path: string }> {
  const stem = `read-${digestOf(hostname()).slice(0, 8)}-`;
  const path = join(scratchRoot(), `${stem}${process.pid}-${randomUUID().slice(0, 8)}`);
  const options = { detached: true, env: { PATH: `${process.env.PATH}:/usr/bin:/bin` } };
  const guarded = guard(
    spawn('/bin/sh', ['-c', REMOVE_AT_END, 'sh', path], { ...options, stdio: ['pipe', 'ignore', 'ignore'] }),
  );
  await sweep(stem).catch(() => undefined);
  return { ...guarded, path };
}

export async function withGuardedFolder<T>(use: (path: string) => Promise<T>): Promise<T> {
  const folder = await guardedFolder();
  return use(folder.path).finally(() => folder.end());
}

export async function makeFolder(path: string): Promise<string> {
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw new RefloatError({
      code: 'SCRATCH_UNWRITABLE',
      message: `${path} cannot be made: ${sentenceOf(error)}`,
      remedy: 'Check that REFLOAT_HOME is a folder that you can write to.',
    });
  });
  return path;
}

/** It gets none of this process's environment, where ETCD_* variables would change what it does. */
export function startGuarded(command: string[], cwd: string, logFile: string): Guarded {
  const log = openSync(logFile, 'a', 0o600);
  const env = { ETCD_UNSUPPORTED_ARCH: process.arch === 'x64' ? 'amd64' : process.arch };
  try {
    return guard(
      spawn('/bin/sh', ['-c', KILL_AT_END, 'sh', ...command], { cwd, env, detached: true, stdio: ['pipe', log, log] }),
    );
  } finally {
    closeSync(log);
  }
}
