import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { encodeInlineBucket, encodeLeafPages, encodeMeta } from '../snapshots/bolt-format.js';
import { databaseBytes, HEADER_BYTES, readHeader } from '../snapshots/bolt-header.js';
import { BoltReader } from '../snapshots/bolt-reader.js';
import { CHECKSUM_BYTES } from '../snapshots/digest.js';
import { SnapshotFile } from '../snapshots/snapshot-file.js';

/** A restore drops the first three too. Without `auth`, reading takes no password, which may have changed since. */
const EMPTIED_BUCKETS = ['members', 'members_removed', 'alarm', 'auth'];
const CHUNK_BYTES = 256 * 1024;

export interface ScratchCopy {
  bytes: number;
  chunks(): AsyncGenerator<Buffer>;
}

/** A verified snapshot as a scratch etcd gets it. Unlike a restore's, its revision is left for etcd to find. */
export function scratchCopyOf(plainPath: string): Promise<ScratchCopy> {
  return SnapshotFile.with(plainPath, plainPath, async (file) => {
    const meta = readHeader(file.label, file.head(HEADER_BYTES));
    const buckets = (await new BoltReader(file, meta, () => undefined).buckets()).map((bucket) =>
      EMPTIED_BUCKETS.includes(bucket.key.toString()) ? { ...bucket, value: encodeInlineBucket([]) } : bucket,
    );
    const root = encodeLeafPages(meta.pages, buckets, meta.pageSize);
    const edited = { ...meta, root: meta.pages, pages: meta.pages + root.length / meta.pageSize };
    const head = Buffer.concat([encodeMeta(0, { ...edited, txid: meta.txid + 1n }), encodeMeta(1, edited)]);
    const kept = { start: head.length, end: databaseBytes(meta) - 1, highWaterMark: CHUNK_BYTES };

    return {
      bytes: databaseBytes(meta) + root.length + CHECKSUM_BYTES,
      async *chunks(): AsyncGenerator<Buffer> {
        const checksum = createHash('sha256').update(head);
        yield head;
        for await (const chunk of createReadStream(plainPath, kept) as AsyncIterable<Buffer>) {
          checksum.update(chunk);
          yield chunk;
        }
        yield Buffer.concat([root, checksum.update(root).digest()]);
      },
    };
  });
}
