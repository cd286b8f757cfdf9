import { RefloatError, sentenceOf } from '../../model/errors.js';
import { formatBytes } from '../../model/units.js';

export const MAX_SNAPSHOT_BYTES = 16 * 1024 ** 3;

const USE_ANOTHER = 'Copy it again from its source, or use another snapshot.';

/** The `code` of an error from the system or zlib, such as ENOENT. */
export function systemCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function isDiskFull(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(systemCode(error) ?? '');
}

export function missing(path: string): RefloatError {
  return new RefloatError({
    code: 'SNAPSHOT_MISSING',
    message: `There is no file ${path}.`,
    remedy: 'Check the path, or see the stored snapshots with `refloat snapshot list`.',
  });
}

export function unreadable(path: string, cause: unknown): RefloatError {
  return new RefloatError(
    {
      code: 'SNAPSHOT_UNREADABLE',
      message: `${path} cannot be read: ${sentenceOf(cause)}`,
      remedy: 'Check its permissions and the disk that holds it.',
    },
    { cause },
  );
}

export function empty(label: string): RefloatError {
  return new RefloatError({ code: 'SNAPSHOT_EMPTY', message: `${label} is empty.`, remedy: USE_ANOTHER });
}

export function truncated(label: string, evidence: string): RefloatError {
  return new RefloatError({
    code: 'SNAPSHOT_TRUNCATED',
    message: `${label} is truncated: ${evidence}.`,
    remedy: USE_ANOTHER,
  });
}

export function corrupt(label: string, evidence: string): RefloatError {
  return new RefloatError({
    code: 'SNAPSHOT_CORRUPT',
    message: `${label} is corrupt: ${evidence}.`,
    remedy: USE_ANOTHER,
  });
}

export function notEtcd(
  label: string,
  evidence: string,
  remedy = 'Give a file made by `refloat snapshot save` or `etcdctl snapshot save`: plain, gzipped or zipped.',
): RefloatError {
  return new RefloatError({
    code: 'SNAPSHOT_NOT_ETCD',
    message: `${label} is not an etcd snapshot: ${evidence}.`,
    remedy,
  });
}

export function scratchFailure(what: string, folder: string, cause: unknown): RefloatError {
  return new RefloatError(
    {
      code: isDiskFull(cause) ? 'SCRATCH_FULL' : 'SCRATCH_UNWRITABLE',
      message: `${what} cannot be copied into ${folder}: ${sentenceOf(cause)}`,
      remedy: 'Free some space there, or point REFLOAT_HOME at a larger disk that you can write to.',
    },
    { cause },
  );
}

/** The path of a copy would mean nothing to the operator. */
export function relabelled(error: unknown, copy: string, label: string): unknown {
  if (!(error instanceof RefloatError)) return error;
  const findings = error.findings.map((one) => ({ ...one, message: one.message.split(copy).join(label) }));
  return new RefloatError(findings, { transient: error.transient, cause: error.cause });
}

export function refuseIfTooLarge(label: string, bytes: number): void {
  if (bytes <= MAX_SNAPSHOT_BYTES) return;
  throw new RefloatError({
    code: 'SNAPSHOT_TOO_LARGE',
    message: `${label} holds ${formatBytes(bytes)}, and the limit is ${formatBytes(MAX_SNAPSHOT_BYTES)}.`,
    remedy: 'Check that it is the right file. A database this large must be compacted and defragmented first.',
  });
}
