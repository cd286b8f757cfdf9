// The layout of a bbolt database, the file that etcd keeps its data in: two meta pages, then B+trees of pages.
// The root tree holds a "bucket" for each name, which is itself a tree. Numbers are little-endian.

export const PAGE_HEADER_BYTES = 16;
export const ELEMENT_BYTES = 16;
export const BUCKET_HEADER_BYTES = 16;

/** Offsets in a page's header. */
export const PAGE = { id: 0, type: 8, count: 10, overflow: 12 };
export const PAGE_TYPE = { branch: 1, leaf: 2, meta: 4 };
/** Offsets in the elements after it. `position` leads from the element to its key, which its value follows. */
export const BRANCH = { position: 0, keySize: 4, child: 8 };
export const LEAF = { flags: 0, position: 4, keySize: 8, valueSize: 12 };
export const BUCKET_FLAG = 1;

/** Offsets in a meta page. */
const META = { magic: 16, version: 20, pageSize: 24, root: 32, freelist: 48, pages: 56, txid: 64, checksum: 72 };
export const META_BYTES = 80;
const MAGIC = 0xed0cdaed;
const VERSION = 2;
/** Tells bbolt to find the free pages by itself, as etcd always has it do on Linux. */
const NO_FREELIST = 0xffff_ffff_ffff_ffffn;

export interface Meta {
  pageSize: number;
  root: number;
  /** The high-water mark: no page from this one on is in use. */
  pages: number;
  txid: bigint;
}

export interface Entry {
  key: Buffer;
  value: Buffer;
  isBucket: boolean;
}

/** Exact for every page id that a file can hold. A larger one stays too large. */
export function readPageId(buffer: Buffer, offset: number): number {
  return buffer.readUInt32LE(offset) + buffer.readUInt32LE(offset + 4) * 2 ** 32;
}

export function hasMagic(page: Buffer): boolean {
  return page.length >= META.version && page.readUInt32LE(META.magic) === MAGIC;
}

/** FNV-1a, 64 bits wide. */
function metaChecksum(page: Buffer): bigint {
  return page
    .subarray(META.magic, META.checksum)
    .reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n), 0xcbf29ce484222325n);
}

/** Undefined when the page is damaged. */
export function decodeMeta(page: Buffer): Meta | undefined {
  if (page.length < META_BYTES || !hasMagic(page) || page.readUInt32LE(META.version) !== VERSION) return undefined;
  if (page.readBigUInt64LE(META.checksum) !== metaChecksum(page)) return undefined;
  const pageSize = page.readUInt32LE(META.pageSize);
  if (pageSize < 512 || pageSize > 65536 || pageSize % 512 !== 0) return undefined;
  return {
    pageSize,
    root: readPageId(page, META.root),
    pages: readPageId(page, META.pages),
    txid: page.readBigUInt64LE(META.txid),
  };
}

export function encodeMeta(id: 0 | 1, meta: Meta): Buffer {
  const page = Buffer.alloc(meta.pageSize);
  page.writeBigUInt64LE(BigInt(id), PAGE.id);
  page.writeUInt16LE(PAGE_TYPE.meta, PAGE.type);
  page.writeUInt32LE(MAGIC, META.magic);
  page.writeUInt32LE(VERSION, META.version);
  page.writeUInt32LE(meta.pageSize, META.pageSize);
  page.writeBigUInt64LE(BigInt(meta.root), META.root);
  page.writeBigUInt64LE(NO_FREELIST, META.freelist);
  page.writeBigUInt64LE(BigInt(meta.pages), META.pages);
  page.writeBigUInt64LE(meta.txid, META.txid);
  page.writeBigUInt64LE(metaChecksum(page), META.checksum);
  return page;
}

function encodeLeaf(entries: Entry[]): Buffer {
  const sorted = entries.toSorted((a, b) => a.key.compare(b.key));
  const table = Buffer.alloc(PAGE_HEADER_BYTES + sorted.length * ELEMENT_BYTES);
  table.writeUInt16LE(PAGE_TYPE.leaf, PAGE.type);
  table.writeUInt16LE(sorted.length, PAGE.count);

  let end = table.length;
  sorted.forEach(({ key, value, isBucket }, index) => {
    const element = PAGE_HEADER_BYTES + index * ELEMENT_BYTES;
    table.writeUInt32LE(isBucket ? BUCKET_FLAG : 0, element + LEAF.flags);
    table.writeUInt32LE(end - element, element + LEAF.position);
    table.writeUInt32LE(key.length, element + LEAF.keySize);
    table.writeUInt32LE(value.length, element + LEAF.valueSize);
    end += key.length + value.length;
  });
  return Buffer.concat([table, ...sorted.flatMap(({ key, value }) => [key, value])]);
}

/** A bucket with no page of its own: its header names page 0, and its one leaf follows. */
export function encodeInlineBucket(entries: Entry[]): Buffer {
  return Buffer.concat([Buffer.alloc(BUCKET_HEADER_BYTES), encodeLeaf(entries)]);
}

/** The children must be in key order, and fit in one page. */
export function encodeBranchPage(id: number, children: { key: Buffer; id: number }[], pageSize: number): Buffer {
  const page = Buffer.alloc(pageSize);
  page.writeBigUInt64LE(BigInt(id), PAGE.id);
  page.writeUInt16LE(PAGE_TYPE.branch, PAGE.type);
  page.writeUInt16LE(children.length, PAGE.count);
  let end = PAGE_HEADER_BYTES + children.length * ELEMENT_BYTES;
  children.forEach((child, index) => {
    const element = PAGE_HEADER_BYTES + index * ELEMENT_BYTES;
    page.writeUInt32LE(end - element, element + BRANCH.position);
    page.writeUInt32LE(child.key.length, element + BRANCH.keySize);
    page.writeBigUInt64LE(BigInt(child.id), element + BRANCH.child);
    end += child.key.copy(page, end);
  });
  return page;
}

/** One leaf, running over as many whole pages as it needs. bbolt splits it when it next writes there. */
export function encodeLeafPages(id: number, entries: Entry[], pageSize: number): Buffer {
  const leaf = encodeLeaf(entries);
  const pages = Math.ceil(leaf.length / pageSize);
  leaf.writeBigUInt64LE(BigInt(id), PAGE.id);
  leaf.writeUInt32LE(pages - 1, PAGE.overflow);
  return Buffer.concat([leaf], pages * pageSize);
}
