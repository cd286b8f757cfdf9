import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { copyFile, link, realpath, rename, rm } from 'node:fs/promises';
import { delimiter, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { RefloatError, sentenceOf } from '../../model/errors.js';
import { homePath } from '../processes/folders.js';
import { embeddedPaths } from './settings.js';

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findInstalled(): string | undefined {
  const checkoutTools = fileURLToPath(new URL('../../../.tools/bin', import.meta.url));
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(isAbsolute), checkoutTools, homePath('tools')];
  return folders.map((folder) => join(folder, 'temporal')).find(isProgram);
}

/** Keeps the server's binary beside its database, which another version may not open. */
export async function ensureBinary(tell: (line: string) => void): Promise<void> {
  if (existsSync(embeddedPaths.binary)) return;
  const installed = findInstalled() ?? (await (await import('./download.js')).downloadTemporal(tell));
  const source = await realpath(installed);
  const partial = `${embeddedPaths.binary}.${process.pid}`;
  try {
    await link(source, partial).catch(() => copyFile(source, partial, constants.COPYFILE_FICLONE));
    await rename(partial, embeddedPaths.binary);
  } catch (error) {
    throw new RefloatError({
      code: 'HOME_UNUSABLE',
      message: `${source} cannot be copied to ${embeddedPaths.folder}: ${sentenceOf(error)}`,
      remedy: 'Make room there, or set REFLOAT_HOME to another folder.',
    });
  } finally {
    await rm(partial, { force: true });
  }
}
