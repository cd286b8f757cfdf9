import { readFile } from 'node:fs/promises';
import { messageOf, RefloatError } from '../../model/errors.js';
import type { Reference } from '../../model/resources.js';
import { textOf } from './text.js';

/** Reads what a reference points at. `field` names it in errors, as in `ssh.privateKey`. */
export async function resolveReference(reference: Reference, field: string, host?: string): Promise<string> {
  const unresolved = (problem: string, remedy: string): RefloatError =>
    new RefloatError({ code: 'REFERENCE_UNRESOLVED', host, message: `${field} ${problem}.`, remedy });

  if (reference.file !== undefined) {
    return readFile(reference.file).then(textOf, (error: unknown) => {
      throw unresolved(`cannot be read: ${messageOf(error)}`, 'Correct the path, or its permissions.');
    });
  }
  if (reference.env !== undefined) {
    const value = process.env[reference.env];
    if (value) return value;
    throw unresolved(`names the variable ${reference.env}, which is not set`, 'Export it where Refloat runs.');
  }
  throw unresolved('is a secretRef, which only Kubernetes can resolve', 'Use { file: PATH } or { env: NAME }.');
}

/** A password, without the line end that an editor adds to its file. */
export async function resolvePassword(reference: Reference, field: string, host?: string): Promise<string> {
  return (await resolveReference(reference, field, host)).replace(/\r?\n$/, '');
}
