import { RefloatError } from '../../model/errors.js';
import type { HostFile } from './probe.js';

export function missingFile(path: string, namedBy: string): RefloatError {
  return new RefloatError({
    code: 'ETCD_FILE_UNREADABLE',
    message: `${path}, which ${namedBy} names, does not exist.`,
    remedy: 'The service cannot start without it: put it back, or correct the path.',
  });
}

export function textOf({ path, text }: HostFile): string {
  if (text !== undefined) return text;
  throw new RefloatError({
    code: 'ETCD_FILE_UNREADABLE',
    message: `${path} cannot be read.`,
    remedy: 'Check that it is a file, and that Refloat works as an account that may read it.',
  });
}

/** A unit or script does something whose effect cannot be read from its text. The message says what, as a clause. */
export class CannotFollow extends Error {}
