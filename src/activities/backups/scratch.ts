import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { asyncLocalStorage } from '@temporalio/activity';
import { refloatHome } from '../local/home.js';

/** Names the workflow run that a folder is for, so that a sweep can ask whether it has ended. */
export const OWNER_FILE = 'owner.json';

export const scratchRoot = (): string => join(refloatHome(), 'scratch');

const pathOf = (operation: string): string => join(scratchRoot(), operation);

/** A private folder on the worker, for an operation's unpacked or recovered snapshot. */
export async function scratchFolder(operation: string): Promise<string> {
  const folder = pathOf(operation);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const run = asyncLocalStorage.getStore()?.info.workflowExecution;
  // A full disk is reported by whatever needs the room.
  if (run) await writeFile(join(folder, OWNER_FILE), JSON.stringify(run), { flag: 'wx' }).catch(() => undefined);
  return folder;
}

export function removeScratchFolder(operation: string): Promise<void> {
  return rm(pathOf(operation), { recursive: true, force: true });
}
