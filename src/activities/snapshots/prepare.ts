import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { RefloatError } from '../../model/errors.js';
import type { Decimal } from '../../model/member.js';
import { encodeInlineBucket, encodeLeafPages, encodeMeta, type Entry } from './bolt-format.js';
import { databaseBytes, HEADER_BYTES, readHeader } from './bolt-header.js';
import { BoltReader } from './bolt-reader.js';
import { CHECKSUM_BYTES } from './digest.js';
import { COMPACTION_KEYS, encodeRevision } from './etcd-schema.js';
import { SnapshotFile } from './snapshot-file.js';
import type { Transfer } from './transfer.js';

/** 3.4's restore would keep the old members for ever, and alarms name members that will be gone. */
const EMPTIED_BUCKETS = ['members', 'members_removed', 'alarm'];
/** A stream's reader may keep its chunks, so they cannot be reused. At this size the allocator recycles them. */
const STREAM_CHUNK_BYTES = 256 * 1024;

export interface PreparedSnapshot {
  bytes: number;
  /** The edited snapshot from its first byte. Any number of these can be read at once. */
  open(): Readable;
}

/** The edited database is `head`, then the file's own bytes from there up to `keptEnd`, then `tail`. */
interface Edit {
  head: Buffer;
  keptEnd: number;
  tail: Buffer;
}

/**
 * A snapshot from which etcd starts at `revision`, marked compacted, with no old members or alarms. The file is only
 * read. It is hashed in the background: if it no longer has `sha256`, each stream fails in place of its checksum.
 */
export async function prepareSnapshot(
  plainPath: string,
  wanted: { revision: Decimal; sha256: string },
  transfer: Transfer = {},
): Promise<PreparedSnapshot> {
  const revision = encodeRevision(BigInt(wanted.revision));
  const edit = await withInspected(plainPath, (file) => planEdit(file, revision));
  const checksum = withInspected(plainPath, (file) => checksumOf(file, edit, wanted.sha256, transfer));
  // The streams report its failure, and there may be none.
  checksum.catch(() => undefined);

  return {
    bytes: edit.keptEnd + edit.tail.length + CHECKSUM_BYTES,
    open: () =>
      Readable.from(editedChunks(plainPath, edit, checksum), { objectMode: false, highWaterMark: STREAM_CHUNK_BYTES }),
  };
}

/** Copy-on-write, as bbolt itself commits: a new root after the last page, and meta pages that point at it. */
async function planEdit(file: SnapshotFile, revision: Buffer): Promise<Edit> {
  const meta = readHeader(file.label, file.head(HEADER_BYTES));
  const reader = new BoltReader(file, meta, () => undefined);

  const buckets: Entry[] = [];
  for (const bucket of await reader.buckets()) {
    const name = bucket.key.toString();
    if (name === 'meta') {
      const kept = (await reader.entries(bucket)).filter(({ key }) => !COMPACTION_KEYS.includes(key.toString()));
      const raised = COMPACTION_KEYS.map((key) => ({ key: Buffer.from(key), value: revision, isBucket: false }));
      buckets.push({ ...bucket, value: encodeInlineBucket([...kept, ...raised]) });
    } else {
      buckets.push(EMPTIED_BUCKETS.includes(name) ? { ...bucket, value: encodeInlineBucket([]) } : bucket);
    }
  }

  const tail = encodeLeafPages(meta.pages, buckets, meta.pageSize);
  const edited = { ...meta, root: meta.pages, pages: meta.pages + tail.length / meta.pageSize };
  const head = Buffer.concat([encodeMeta(0, { ...edited, txid: meta.txid + 1n }), encodeMeta(1, edited)]);
  return { head, keptEnd: databaseBytes(meta), tail };
}

/** Both hashes see the same bytes, so the new checksum vouches only for data that was inspected. */
async function checksumOf(file: SnapshotFile, edit: Edit, sha256: string, transfer: Transfer): Promise<Buffer> {
  const original = createHash('sha256');
  const edited = createHash('sha256').update(edit.head);
  await file.scan((chunk, position) => {
    original.update(chunk);
    edited.update(chunk.subarray(Math.max(0, edit.head.length - position), Math.max(0, edit.keptEnd - position)));
  }, transfer);
  if (original.digest('hex') !== sha256) throw changed(file.label);
  return edited.update(edit.tail).digest();
}

async function* editedChunks(path: string, edit: Edit, checksum: Promise<Buffer>): AsyncGenerator<Buffer> {
  let file: SnapshotFile | undefined;
  try {
    file = await SnapshotFile.open(path);
    yield edit.head;
    for (let position = edit.head.length; position < edit.keptEnd; position += STREAM_CHUNK_BYTES) {
      yield await file.fill(Buffer.allocUnsafeSlow(Math.min(STREAM_CHUNK_BYTES, edit.keptEnd - position)), position);
    }
    // The last pages wait for the checksum: without them, what was sent cannot pass for a whole database.
    yield Buffer.concat([edit.tail, await checksum]);
  } catch (error) {
    throw asChange(path, error);
  } finally {
    await file?.close();
  }
}

function withInspected<T>(path: string, use: (file: SnapshotFile) => Promise<T>): Promise<T> {
  return SnapshotFile.with(path, path, use).catch((error: unknown) => {
    throw asChange(path, error);
  });
}

/** The file has passed inspection, so whatever is wrong with its contents now is a change. */
function asChange(path: string, error: unknown): unknown {
  const code = error instanceof RefloatError ? error.findings[0]?.code : undefined;
  const damage = ['SNAPSHOT_EMPTY', 'SNAPSHOT_TRUNCATED', 'SNAPSHOT_CORRUPT', 'SNAPSHOT_NOT_ETCD'];
  return code !== undefined && damage.includes(code) ? changed(path) : error;
}

function changed(path: string): RefloatError {
  return new RefloatError({
    code: 'SNAPSHOT_CHANGED',
    message: `${path} has changed since it was checked.`,
    remedy: 'Make sure that nothing writes to it, and run the restore again.',
  });
}
