import { lstat, mkdir, mkdtemp, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { RefloatError, sentenceOf } from '../../model/errors.js';

export interface PrivateFile {
  name: string;
  text: string;
  mode: number;
}

async function refuseToReplace(folder: string, files: PrivateFile[], force: boolean): Promise<void> {
  for (const path of files.map(({ name }) => join(folder, name))) {
    const found = await lstat(path).catch(() => undefined);
    if (found === undefined || (force && !found.isDirectory())) continue;
    const remedy = `Name another folder${force ? '' : ', or replace the files with --force'}.`;
    throw new RefloatError({ code: 'FILE_EXISTS', message: `${path} exists already.`, remedy });
  }
}

/**
 * All files are written in full before any gets its name. A new folder appears whole, with mode 0700. One that exists
 * keeps its mode and its other files.
 */
export async function writeIntoFolder(folder: string, files: PrivateFile[], force: boolean): Promise<void> {
  await refuseToReplace(folder, files, force);
  let draft: string | undefined;
  try {
    const found = await stat(folder).catch(() => undefined);
    if (found && !found.isDirectory()) throw new Error('it is not a folder');
    if (!found) await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
    draft = await mkdtemp(join(found ? folder : dirname(folder), '.refloat-'));
    for (const { name, text, mode } of files) await writeFile(join(draft, name), text, { mode, flush: true });
    if (!found) return await rename(draft, folder);
    for (const { name } of files) await rename(join(draft, name), join(folder, name));
  } catch (error) {
    const message = `${folder} cannot be written: ${sentenceOf(error)}`;
    throw new RefloatError({ code: 'FILE_UNWRITABLE', message, remedy: 'Name a folder that you may write to.' });
  } finally {
    if (draft) await rm(draft, { recursive: true, force: true });
  }
}
