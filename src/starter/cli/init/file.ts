import { lstat, mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { quote } from 'shlex';
import { RefloatError, sentenceOf } from '../../../model/errors.js';
import { fileOption } from '../flags/common.js';
import type { InitFlags } from './draft.js';

function fileExists(file: string): RefloatError {
  return new RefloatError({
    code: 'FILE_EXISTS',
    message: `${file} already exists.`,
    remedy: 'Name another file with -f, or replace it with --force.',
  });
}

export async function write({ file, force }: InitFlags, text: string): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text, { flag: force ? 'w' : 'wx' });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === 'EEXIST' && syscall === 'open') throw fileExists(file);
    throw new RefloatError({
      code: 'FILE_UNWRITABLE',
      message: `${file} cannot be written: ${sentenceOf(error)}`,
      remedy: 'Name another file with -f.',
    });
  }
}

export async function refuseIfExists({ file, force, dryRun }: InitFlags): Promise<void> {
  if (!force && !dryRun && (await lstat(file).catch(() => undefined))) throw fileExists(file);
}

/** What a later command needs to find the file. */
export const fileFlagOf = ({ file }: InitFlags): string =>
  file === fileOption().defaultValue ? '' : ` -f ${quote(file)}`;
