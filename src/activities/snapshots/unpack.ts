import { createHash, randomUUID } from 'node:crypto';
import { mkdir, rename, rm, stat, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { RefloatError, sentenceOf } from '../../model/errors.js';
import { formatBytes } from '../../model/units.js';
import { AgeKeys } from './age-keys.js';
import { decrypted, gunzipped, labelOfPacked, unzipped } from './archives.js';
import { databaseBytes, HEADER_BYTES, readHeader, refuseIfOverlong } from './bolt-header.js';
import { isDiskFull, systemCode } from './errors.js';
import { packingOf } from './formats.js';
import { PartFile } from './part-file.js';
import { SnapshotFile } from './snapshot-file.js';
import type { Transfer } from './transfer.js';

const UNPACKERS = { gzip: (path: string) => gunzipped(path), zip: unzipped, age: decrypted };

/** The path of a plain snapshot: `path` itself, or for a packed one a copy in `scratchDir`, which the caller removes. */
export async function plainSnapshot(
  path: string,
  scratchDir: string,
  { keys = new AgeKeys(), ...transfer }: Transfer & { keys?: AgeKeys } = {},
): Promise<string> {
  const head = await SnapshotFile.with(path, path, (file) => file.head(HEADER_BYTES));
  const packing = packingOf(head);
  if (!packing) {
    readHeader(path, head);
    return path;
  }

  const plainPath = join(scratchDir, `unpacked-${await identityOf(path)}.db`);
  if (await stat(plainPath).catch(() => undefined)) return plainPath;

  const partPath = `${plainPath}.${randomUUID()}.part`;
  try {
    await mkdir(scratchDir, { recursive: true, mode: 0o700 });
    const chunks = checked(UNPACKERS[packing](path, keys), path, scratchDir, transfer);
    const part = await PartFile.create(partPath);
    try {
      await pipeline(chunks, part.stream);
      // Without this, a power cut could leave a hollow file under the name that is reused.
      await part.sync();
    } finally {
      await part.close();
    }
    await rename(partPath, plainPath);
    return plainPath;
  } catch (error) {
    await rm(partPath, { force: true }).catch(() => undefined);
    if (transfer.signal?.aborted || !systemCode(error)) throw error;
    throw isDiskFull(error) ? noRoom(path, scratchDir, 'the disk is full') : cannotWrite(scratchDir, error);
  }
}

/** Changes whenever the archive does, so that a stale copy is never reused. */
async function identityOf(path: string): Promise<string> {
  const { dev, ino, size, mtimeNs, ctimeNs } = await stat(path, { bigint: true });
  return createHash('sha256').update([dev, ino, size, mtimeNs, ctimeNs].join()).digest('hex').slice(0, 24);
}

/** Passes the unpacked bytes on. The header says how many to expect, so a bomb or a wrong file is stopped at once. */
async function* checked(
  chunks: AsyncGenerator<Buffer>,
  path: string,
  scratchDir: string,
  { signal, onProgress }: Transfer,
): AsyncGenerator<Buffer> {
  try {
    let head = Buffer.alloc(0);
    while (head.length < HEADER_BYTES) {
      const next = await chunks.next();
      if (next.done) break;
      head = Buffer.concat([head, next.value]);
    }
    const label = labelOfPacked(path);
    const meta = readHeader(label, head);
    const total = databaseBytes(meta);
    const { bavail, bsize } = await statfs(scratchDir);
    if (bavail * bsize < total) {
      throw noRoom(path, scratchDir, `it needs ${formatBytes(total)}, and ${formatBytes(bavail * bsize)} is free`);
    }

    let bytes = head.length;
    yield head;
    for await (const chunk of chunks) {
      signal?.throwIfAborted();
      bytes += chunk.length;
      refuseIfOverlong(label, meta, bytes);
      onProgress?.({ bytes, total: Math.max(bytes, total) });
      yield chunk;
    }
  } finally {
    await chunks.return(undefined);
  }
}

function noRoom(path: string, scratchDir: string, evidence: string): RefloatError {
  return new RefloatError({
    code: 'SCRATCH_FULL',
    message: `${path} cannot be unpacked into ${scratchDir}: ${evidence}.`,
    remedy: 'Free some space there, or unpack it on a larger disk and give the plain file.',
  });
}

function cannotWrite(scratchDir: string, cause: unknown): RefloatError {
  return new RefloatError(
    {
      code: 'SCRATCH_UNWRITABLE',
      message: `A snapshot cannot be unpacked into ${scratchDir}: ${sentenceOf(cause)}`,
      remedy: 'Check that REFLOAT_HOME is a folder that you can write to, or unpack the snapshot yourself.',
    },
    { cause },
  );
}
