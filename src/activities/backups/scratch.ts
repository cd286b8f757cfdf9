import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { refloatHome } from '../local/home.js';

const pathOf = (operation: string): string => join(refloatHome(), 'scratch', operation);

/** A private folder on the worker, for an operation's unpacked or recovered snapshot. */
export async function scratchFolder(operation: string): Promise<string> {
  await mkdir(pathOf(operation), { recursive: true, mode: 0o700 });
  return pathOf(operation);
}

export function removeScratchFolder(operation: string): Promise<void> {
  return rm(pathOf(operation), { recursive: true, force: true });
}
