import { readFile } from 'node:fs/promises';
import { messageOf, RefloatError } from '../../model/errors.js';
import type { Reference } from '../../model/resources.js';
import { textOf } from './text.js';
import { nameOfReference } from '../../model/documents/references.js';
import { refuseIfConfined, secretReader } from './trust.js';

/** Reads what a reference points at. `field` names it in errors, as in `ssh.privateKey`. */
export async function resolveBytes(reference: Reference, field: string, host?: string): Promise<Buffer> {
  const unresolved = (problem: string, remedy: string): RefloatError =>
    new RefloatError({ code: 'REFERENCE_UNRESOLVED', host, message: `${field} ${problem}.`, remedy });

  if (reference.secretRef !== undefined) {
    const read = secretReader();
    const { namespace, name, key } = reference.secretRef;
    if (read === undefined || namespace === undefined)
      throw unresolved('is a secretRef, which only Kubernetes can resolve', 'Use { file: PATH } or { env: NAME }.');
    const value = await read(namespace, name, key);
    if (value !== undefined) return value;
    throw unresolved(`names ${nameOfReference(reference)}, which does not exist`, `Create it in ${namespace}.`);
  }
  refuseIfConfined(`${field} names the worker's own file or variable`, 'Use a secretRef.');
  if (reference.file !== undefined) {
    return readFile(reference.file).catch((error: unknown) => {
      throw unresolved(`cannot be read: ${messageOf(error)}`, 'Correct the path, or its permissions.');
    });
  }
  const value = process.env[reference.env ?? ''];
  if (value) return Buffer.from(value);
  throw unresolved(`names the variable ${reference.env}, which is not set`, 'Export it where Refloat runs.');
}

export async function resolveReference(reference: Reference, field: string, host?: string): Promise<string> {
  return textOf(await resolveBytes(reference, field, host));
}

/** A password, without the line end that an editor adds to its file. */
export async function resolvePassword(reference: Reference, field: string, host?: string): Promise<string> {
  return (await resolveReference(reference, field, host)).replace(/\r?\n$/, '');
}
