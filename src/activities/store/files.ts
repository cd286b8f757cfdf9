import type { Stats } from 'node:fs';
import { link, lstat, open, rename } from 'node:fs/promises';
import { systemCode } from '../snapshots/errors.js';

/** Turns "there is no such file" into undefined. */
export function ifPresent<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error: unknown) => {
    if (systemCode(error) === 'ENOENT') return undefined;
    throw error;
  });
}

export function look(path: string): Promise<Stats | undefined> {
  return ifPresent(lstat(path));
}

export async function writeSynced(path: string, content: Buffer): Promise<void> {
  const file = await open(path, 'wx', 0o600);
  try {
    await file.writeFile(content);
    await file.sync();
  } finally {
    await file.close();
  }
}

export async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, 'r');
  try {
    await folder.sync();
  } catch (error) {
    // Some network file systems cannot.
    if (!['EINVAL', 'ENOTSUP'].includes(systemCode(error) ?? '')) throw error;
  } finally {
    await folder.close();
  }
}

/** Gives a file a name unless that is taken. It may keep its old one too. */
export async function claimName(from: string, to: string): Promise<boolean> {
  try {
    await link(from, to);
    return true;
  } catch (error) {
    const code = systemCode(error) ?? '';
    if (code === 'EEXIST') return false;
    if (!['EPERM', 'ENOTSUP', 'ENOSYS'].includes(code)) throw error;
  }
  // With no hard links, as on exFAT and some shares, looking first is the best that can be done.
  if (await look(to)) return false;
  await rename(from, to);
  return true;
}
