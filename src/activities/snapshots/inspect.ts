import { RefloatError } from '../../model/errors.js';
import type { SnapshotFacts } from '../../model/snapshot.js';
import type { Meta } from './bolt-format.js';
import { databaseBytes, HEADER_BYTES, readHeader, refuseIfOverlong } from './bolt-header.js';
import { BoltReader } from './bolt-reader.js';
import { readContents } from './contents.js';
import { CHECKSUM_BYTES, Digester, type Digest } from './digest.js';
import { corrupt, truncated } from './errors.js';
import { SnapshotFile } from './snapshot-file.js';
import type { Transfer } from './transfer.js';

export interface InspectOptions extends Transfer {
  allowDbFile?: boolean;
  /** What errors call the file, when its path would mean nothing to the operator. */
  label?: string;
  /** Spares the hashing pass, for a caller that hashed the file as it wrote it. */
  digest?: Digest;
}

/** Checks a plain snapshot's length, checksum and structure, and reads what it holds. */
export function inspectSnapshot(plainPath: string, options: InspectOptions = {}): Promise<SnapshotFacts> {
  return SnapshotFile.with(plainPath, options.label ?? plainPath, (file) => inspectFile(file, options));
}

export async function inspectFile(file: SnapshotFile, options: InspectOptions): Promise<SnapshotFacts> {
  const meta = readHeader(file.label, file.head(HEADER_BYTES));
  const hasChecksum = endsInChecksum(file, meta);
  const contents = (): ReturnType<typeof readContents> => {
    const reader = new BoltReader(file, meta, () => {
      options.signal?.throwIfAborted();
      options.onProgress?.({ bytes: file.size, total: file.size });
    });
    return readContents(reader, file.label);
  };

  if (!hasChecksum && !options.allowDbFile) {
    // The flag is offered only where it would help.
    await contents();
    throw noChecksum(file);
  }
  const { sha256, checksumMatches } = options.digest ?? (await digestOf(file, options));
  if (hasChecksum && !checksumMatches) throw corrupt(file.label, 'it does not match the SHA-256 checksum at its end');
  return { bytes: file.size, sha256, hasChecksum, ...(await contents()) };
}

/** A snapshot is whole pages and a checksum, and a `db` file is whole pages. Any other length is refused. */
function endsInChecksum(file: SnapshotFile, meta: Meta): boolean {
  const expected = databaseBytes(meta);
  if (file.size < expected) throw truncated(file.label, `it has ${file.size} bytes of the ${expected} in its database`);
  refuseIfOverlong(file.label, meta, file.size);

  const afterPages = file.size % meta.pageSize;
  if (afterPages === 0 || afterPages === CHECKSUM_BYTES) return afterPages === CHECKSUM_BYTES;
  if (file.size < expected + CHECKSUM_BYTES) throw truncated(file.label, 'it ends in the middle of its checksum');
  // A `db` file has zeros after its last page.
  if (file.fillSync(Buffer.alloc(CHECKSUM_BYTES), expected).every((byte) => byte === 0)) {
    throw truncated(file.label, 'it ends in the middle of a page');
  }
  throw corrupt(file.label, 'something has been added after its checksum');
}

async function digestOf(file: SnapshotFile, transfer: Transfer): Promise<Digest> {
  const digester = new Digester();
  await file.scan((chunk) => digester.update(chunk), transfer);
  return digester.finish();
}

function noChecksum(file: SnapshotFile): RefloatError {
  return new RefloatError({
    code: 'SNAPSHOT_NO_CHECKSUM',
    message:
      `${file.label} is a whole etcd database with no checksum, like a \`db\` file copied from a data folder. ` +
      'Damage to its values cannot be seen, and it may lack the last writes.',
    remedy: 'Use a saved snapshot if there is one. To use this file, pass --allow-db-file.',
  });
}
