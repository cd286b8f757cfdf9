import { setImmediate } from 'node:timers/promises';
import type { RefloatError } from '../../model/errors.js';
import {
  BRANCH,
  BUCKET_FLAG,
  BUCKET_HEADER_BYTES,
  ELEMENT_BYTES,
  LEAF,
  PAGE,
  PAGE_HEADER_BYTES,
  PAGE_TYPE,
  readPageId,
  type Entry,
  type Meta,
} from './bolt-format.js';
import { corrupt, notEtcd } from './errors.js';
import type { SnapshotFile } from './snapshot-file.js';

const MAX_DEPTH = 32;
/** A page holds at most four values that are larger than it, and etcd's are 1.5 MiB at most by default. */
const MAX_PAGE_BYTES = 256 * 1024 ** 2;
const MAX_SMALL_TREE_BYTES = 512 * 1024;
const READ_AHEAD_BYTES = 128 * 1024;
const TIME_SLICE_MS = 10;

/** The entry's buffers are valid only during the call. */
type Visitor = (entry: Entry) => void;

/** The keys that a page may hold: from `low`, and below `high`. */
interface KeyRange {
  low?: Buffer;
  high?: Buffer;
}

/**
 * Walks the trees of a bbolt file, trusting nothing in it. A page can be visited only once in a reader's life, which
 * rules out cycles and bounds the work by the size of the file.
 */
export class BoltReader {
  private readonly visited: Uint8Array;
  private buffer = Buffer.allocUnsafeSlow(READ_AHEAD_BYTES);
  /** The part of the file that `buffer` holds. */
  private held = { start: 0, end: 0 };
  private sliceEnd = performance.now() + TIME_SLICE_MS;

  /** `onPause` is called whenever the walk gives way to other work, and may throw to end it. */
  constructor(
    private readonly file: SnapshotFile,
    private readonly meta: Meta,
    private readonly onPause: () => void | Promise<void>,
    private readonly order: 'forwards' | 'backwards' = 'forwards',
  ) {
    this.visited = new Uint8Array(Math.ceil(meta.pages / 8));
  }

  /** The root tree, which has an entry for each bucket. */
  async buckets(): Promise<Entry[]> {
    const buckets = await this.collect((visit) => this.walkTree(this.meta.root, {}, 0, visit));
    if (buckets.some(({ isBucket }) => !isBucket)) throw this.damage('its list of buckets is damaged');
    return buckets;
  }

  /** Visits a bucket's entries in key order, or against it. */
  async walk(bucket: Entry, visit: Visitor): Promise<void> {
    if (bucket.value.length < BUCKET_HEADER_BYTES) throw this.damage('the header of a bucket is cut short');
    const visitFlat: Visitor = (entry) => {
      if (entry.isBucket) throw notEtcd(this.file.label, 'it is a bbolt database with nested buckets');
      visit(entry);
    };
    const root = readPageId(bucket.value, 0);
    if (root === 0) this.visitLeaf(bucket.value.subarray(BUCKET_HEADER_BYTES), 'an inline bucket', {}, visitFlat);
    else await this.walkTree(root, {}, 0, visitFlat);
  }

  /** Copies of the entries of a bucket that etcd keeps small. */
  entries(bucket: Entry): Promise<Entry[]> {
    return this.collect((visit) => this.walk(bucket, visit));
  }

  damage(evidence: string): RefloatError {
    return corrupt(this.file.label, evidence);
  }

  private async collect(walk: (visit: Visitor) => Promise<void>): Promise<Entry[]> {
    const entries: Entry[] = [];
    let bytes = 0;
    await walk(({ key, value, isBucket }) => {
      bytes += ELEMENT_BYTES + key.length + value.length;
      if (bytes > MAX_SMALL_TREE_BYTES) throw notEtcd(this.file.label, 'its buckets are not laid out as etcd has them');
      entries.push({ key: Buffer.from(key), value: Buffer.from(value), isBucket });
    });
    return entries;
  }

  private async walkTree(id: number, range: KeyRange, depth: number, visit: Visitor): Promise<void> {
    if (depth > MAX_DEPTH) throw this.damage(`page ${id} lies deeper than any tree goes`);
    if (performance.now() > this.sliceEnd) {
      await setImmediate();
      await this.onPause();
      this.sliceEnd = performance.now() + TIME_SLICE_MS;
    }

    const page = this.readPage(id);
    if (page.readUInt16LE(PAGE.type) !== PAGE_TYPE.branch) return this.visitLeaf(page, `page ${id}`, range, visit);

    const children = this.childrenOf(page, `page ${id}`, range);
    const turns = this.order === 'forwards' ? children.entries() : [...children.entries()].reverse();
    for (const [index, { key, child }] of turns) {
      await this.walkTree(child, { low: key, high: children[index + 1]?.key ?? range.high }, depth + 1, visit);
    }
  }

  /** A page and its overflow, in a buffer that the next read reuses. */
  private readPage(id: number): Buffer {
    const { pageSize, pages } = this.meta;
    if (id < 2 || id >= pages) throw this.damage(`it refers to page ${id}, and has ${pages} pages`);
    const first = this.read(id * pageSize, pageSize);
    if (readPageId(first, PAGE.id) !== id) throw this.damage(`page ${id} is not where it belongs`);

    const span = 1 + first.readUInt32LE(PAGE.overflow);
    const bytes = span * pageSize;
    if (id + span > pages || bytes > MAX_PAGE_BYTES) throw this.damage(`page ${id} claims to be ${bytes} bytes long`);
    for (let page = id; page < id + span; page++) this.markVisited(page);
    return span === 1 ? first : this.read(id * pageSize, bytes);
  }

  /** Reads ahead only while pages come in the file's order, which they do not in a fragmented database. */
  private read(start: number, bytes: number): Buffer {
    if (start < this.held.start || start + bytes > this.held.end) {
      const isInOrder = start >= this.held.start && start < this.held.end + READ_AHEAD_BYTES / 8;
      const length = Math.min(Math.max(bytes, isInOrder ? READ_AHEAD_BYTES : 0), this.file.size - start);
      if (length < bytes) throw this.damage('a page lies beyond its end');
      if (length > this.buffer.length) this.buffer = Buffer.allocUnsafeSlow(2 ** Math.ceil(Math.log2(length)));
      this.file.fillSync(this.buffer.subarray(0, length), start);
      this.held = { start, end: start + length };
    }
    return this.buffer.subarray(start - this.held.start, start - this.held.start + bytes);
  }

  private markVisited(page: number): void {
    const byte = this.visited[page >>> 3] ?? 0;
    const bit = 1 << (page & 7);
    if (byte & bit) throw this.damage(`page ${page} is used twice`);
    this.visited[page >>> 3] = byte | bit;
  }

  private childrenOf(page: Buffer, place: string, range: KeyRange): { key: Buffer; child: number }[] {
    // Copied, since the keys must outlive the reads of the children.
    const own = Buffer.from(page.subarray(0, MAX_SMALL_TREE_BYTES));
    const children: { key: Buffer; child: number }[] = [];
    for (let element = PAGE_HEADER_BYTES, end = this.tableEnd(own, place); element < end; element += ELEMENT_BYTES) {
      const start = element + own.readUInt32LE(element + BRANCH.position);
      const key = this.slice(own, place, start, own.readUInt32LE(element + BRANCH.keySize));
      this.checkOrder(place, key, children.at(-1)?.key, range, element + ELEMENT_BYTES === end);
      children.push({ key, child: readPageId(own, element + BRANCH.child) });
    }
    if (children.length === 0) throw this.damage(`${place} is a branch that leads nowhere`);
    return children;
  }

  private visitLeaf(page: Buffer, place: string, range: KeyRange, visit: Visitor): void {
    if (this.order === 'forwards') return this.readLeaf(page, place, range, visit);
    const entries: Entry[] = [];
    this.readLeaf(page, place, range, (entry) => entries.push(entry));
    for (const entry of entries.reverse()) visit(entry);
  }

  private readLeaf(page: Buffer, place: string, range: KeyRange, visit: Visitor): void {
    if (page.length < PAGE_HEADER_BYTES || page.readUInt16LE(PAGE.type) !== PAGE_TYPE.leaf) {
      throw this.damage(`${place} is of an unknown kind`);
    }
    const end = this.tableEnd(page, place);
    if (end === PAGE_HEADER_BYTES && range.low) throw this.damage(`${place} has lost its keys`);

    let previous: Buffer | undefined;
    let next = end;
    for (let element = PAGE_HEADER_BYTES; element < end; element += ELEMENT_BYTES) {
      // bbolt packs keys and values with no gap. Holding it to that catches a wrong count or size.
      if (element + page.readUInt32LE(element + LEAF.position) !== next) throw this.damage(`${place} is garbled`);
      const key = this.slice(page, place, next, page.readUInt32LE(element + LEAF.keySize));
      const value = this.slice(page, place, next + key.length, page.readUInt32LE(element + LEAF.valueSize));
      this.checkOrder(place, key, previous, range, element + ELEMENT_BYTES === end);
      visit({ key, value, isBucket: (page.readUInt32LE(element + LEAF.flags) & BUCKET_FLAG) !== 0 });
      previous = key;
      next += key.length + value.length;
    }
  }

  private tableEnd(page: Buffer, place: string): number {
    const end = PAGE_HEADER_BYTES + page.readUInt16LE(PAGE.count) * ELEMENT_BYTES;
    if (end > page.length) throw this.damage(`${place} lists more keys than it can hold`);
    return end;
  }

  private slice(page: Buffer, place: string, start: number, length: number): Buffer {
    if (start + length > page.length) throw this.damage(`${place} points outside itself`);
    return page.subarray(start, start + length);
  }

  private checkOrder(place: string, key: Buffer, previous: Buffer | undefined, range: KeyRange, last: boolean): void {
    const tooLow = previous ? key.compare(previous) <= 0 : range.low && key.compare(range.low) < 0;
    const tooHigh = last && range.high && key.compare(range.high) >= 0;
    if (tooLow || tooHigh) throw this.damage(`the keys of ${place} are out of order`);
  }
}
