import { lstatSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Finding, RefloatError, refuseIfAny, sentenceOf } from '../../model/errors.js';

type Standing = 'absent' | 'same' | 'exposed' | 'other';

function standingOf(path: string, password: string): Standing {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (found === undefined) return 'absent';
  if (!found.isFile() || readFileSync(path, 'utf8').replace(/\r?\n$/, '') !== password) return 'other';
  return (found.mode & 0o077) === 0 ? 'same' : 'exposed';
}

function conflict(path: string): Finding {
  return {
    code: 'FILE_EXISTS',
    message: `${path} exists, and does not hold the list's password.`,
    remedy: 'Replace it with --force, or name another folder with --passwords.',
  };
}

function write(folder: string, files: [name: string, password: string][]): void {
  const isNew = mkdirSync(folder, { recursive: true, mode: 0o700 }) !== undefined;
  // The folder is often made beside the documents, in a repository.
  if (isNew) writeFileSync(join(folder, '.gitignore'), '*\n', { mode: 0o600 });
  const draft = mkdtempSync(join(folder, '.refloat-'));
  try {
    for (const [name, password] of files) writeFileSync(join(draft, name), `${password}\n`, { mode: 0o600 });
    for (const [name] of files) renameSync(join(draft, name), join(folder, name));
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** A 0600 file for each name. If any exists with other content, none is written, unless `force` says so. */
export function savePasswords(folder: string, passwords: [name: string, password: string][], force: boolean): void {
  try {
    const standings = passwords.map(([name, password]) => standingOf(join(folder, name), password));
    const others = passwords.filter((_, index) => standings[index] === 'other');
    if (!force) refuseIfAny(others.map(([name]) => conflict(join(folder, name))));
    const wanted = passwords.filter((_, index) => standings[index] !== 'same');
    if (wanted.length > 0) write(folder, wanted);
  } catch (error) {
    if (error instanceof RefloatError) throw error;
    const message = `The BMC passwords cannot be written to ${folder}: ${sentenceOf(error)}`;
    throw new RefloatError({ code: 'FILE_UNWRITABLE', message, remedy: 'Name another folder with --passwords.' });
  }
}
