import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivateFolder, namesIn, readState, writeState } from '../processes/folders.js';
import { identify, isAlive, type ProcessId } from '../processes/identity.js';
import { embeddedPaths } from './settings.js';

const fileOf = (pid: number): string => join(embeddedPaths.users, `${pid}.json`);

/** A process uses the embedded server from now until it ends. */
export function registerUser(pid = process.pid): void {
  makePrivateFolder(embeddedPaths.users);
  writeState(fileOf(pid), identify(pid));
}

export function isRegistered(): boolean {
  return existsSync(fileOf(process.pid));
}

/** Forgets the users that have ended, and says whether any are left. */
export function hasUsers(): boolean {
  const files = namesIn(embeddedPaths.users).filter((name) => name.endsWith('.json'));
  const ended = files
    .map((name) => join(embeddedPaths.users, name))
    .filter((file) => {
      const user = readState<ProcessId>(file);
      return !user || !isAlive(user);
    });
  for (const file of ended) rmSync(file, { force: true });
  return ended.length < files.length;
}
