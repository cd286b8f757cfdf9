import { decodeMeta, hasMagic, META_BYTES, type Meta } from './bolt-format.js';
import { corrupt, empty, refuseIfTooLarge, truncated } from './errors.js';
import { foreignFile } from './formats.js';

/** Holds both meta pages at the largest page size. */
export const HEADER_BYTES = 65536 + META_BYTES;

const USUAL_PAGE_SIZE = 4096;
/** etcd grows a `db` file 16 MiB ahead of its data. */
const MAX_SPARE_BYTES = 128 * 1024 ** 2;

export function databaseBytes(meta: Meta): number {
  return meta.pages * meta.pageSize;
}

/** The newer meta page, from the first HEADER_BYTES of a file or all of a shorter one. */
export function readHeader(label: string, head: Buffer): Meta {
  if (head.length === 0) throw empty(label);
  if (!hasMagic(head) && !hasMagic(head.subarray(USUAL_PAGE_SIZE))) throw foreignFile(label, head);

  const metaAt = (offset: number): Meta => {
    if (head.length < offset + META_BYTES) throw truncated(label, `it ends after ${head.length} bytes, in its header`);
    const meta = decodeMeta(head.subarray(offset));
    if (!meta) throw corrupt(label, 'its header is damaged');
    return meta;
  };
  const first = metaAt(0);
  const second = metaAt(first.pageSize);
  if (second.pageSize !== first.pageSize) throw corrupt(label, 'its header gives two page sizes');

  const meta = second.txid > first.txid ? second : first;
  refuseIfTooLarge(label, databaseBytes(meta));
  return meta;
}

export function refuseIfOverlong(label: string, meta: Meta, fileBytes: number): void {
  refuseIfTooLarge(label, fileBytes);
  if (fileBytes > databaseBytes(meta) + MAX_SPARE_BYTES) {
    throw corrupt(label, `it goes on far beyond the ${databaseBytes(meta)} bytes that its header gives`);
  }
}
