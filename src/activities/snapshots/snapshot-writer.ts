// Writes keys as an etcd snapshot of their own, which etcdutl restores and every reader here opens.
import { createHash } from 'node:crypto';
import { open, type FileHandle } from 'node:fs/promises';
import {
  BUCKET_HEADER_BYTES,
  ELEMENT_BYTES,
  encodeBranchPage,
  encodeInlineBucket,
  encodeLeafPages,
  encodeMeta,
  type Entry,
} from './bolt-format.js';
import { COMPACTION_KEYS, encodeRecord, encodeRevision } from './etcd-schema.js';

const PAGE_BYTES = 4096;
const LEAF_BYTES = 64 * 1024;
/** With keys that are revisions, so many fit in one page. */
const BRANCH_WIDTH = 100;
const META_PAGES = 2;

type Child = { key: Buffer; id: number };

class Pages {
  next = META_PAGES;

  constructor(readonly file: FileHandle) {}

  async append(encode: (id: number) => Buffer): Promise<number> {
    const id = this.next;
    const pages = encode(id);
    this.next += pages.length / PAGE_BYTES;
    await this.file.writeFile(pages);
    return id;
  }

  async rootOver(children: Child[]): Promise<number> {
    if (children.length === 1) return children[0]!.id;
    const count = Math.ceil(children.length / BRANCH_WIDTH);
    const parents: Child[] = [];
    // In even shares, since bbolt takes no branch with one child.
    for (let index = 0; index < count; index++) {
      const share = children.slice(
        Math.floor((index * children.length) / count),
        Math.floor(((index + 1) * children.length) / count),
      );
      parents.push({ key: share[0]!.key, id: await this.append((id) => encodeBranchPage(id, share, PAGE_BYTES)) });
    }
    return this.rootOver(parents);
  }
}

async function writeKeys(
  pages: Pages,
  pairs: AsyncIterable<Omit<Entry, 'isBucket'>>,
): Promise<{ root: number; newest: bigint }> {
  const leaves: Child[] = [];
  let [entries, bytes, newest]: [Entry[], number, bigint] = [[], 0, 1n];
  const flush = async (): Promise<void> => {
    leaves.push({
      key: entries[0]?.key ?? Buffer.alloc(0),
      id: await pages.append((id) => encodeLeafPages(id, entries, PAGE_BYTES)),
    });
    [entries, bytes] = [[], 0];
  };
  for await (const { key, value } of pairs) {
    const record = encodeRecord(key, value, ++newest);
    entries.push({ key: encodeRevision(newest), value: record, isBucket: false });
    if ((bytes += ELEMENT_BYTES + record.length) >= LEAF_BYTES) await flush();
  }
  if (entries.length > 0 || leaves.length === 0) await flush();
  return { root: await pages.rootOver(leaves), newest };
}

/** Each key gets a revision of its own. `revisionOf` is asked last, for the least that etcd should serve from the file. */
export async function writeSnapshot(
  path: string,
  pairs: AsyncIterable<Omit<Entry, 'isBucket'>>,
  revisionOf: () => bigint,
): Promise<void> {
  const file = await open(path, 'w+', 0o600);
  try {
    const pages = new Pages(file);
    await file.writeFile(Buffer.alloc(META_PAGES * PAGE_BYTES));
    const { root, newest } = await writeKeys(pages, pairs);
    const compacted = encodeRevision(revisionOf() > newest ? revisionOf() : newest);
    const header = Buffer.alloc(BUCKET_HEADER_BYTES);
    header.writeBigUInt64LE(BigInt(root));
    const meta = encodeInlineBucket(
      COMPACTION_KEYS.map((name) => ({ key: Buffer.from(name), value: compacted, isBucket: false })),
    );
    const buckets = Object.entries({ key: header, meta }).map(([name, value]) => ({
      key: Buffer.from(name),
      value,
      isBucket: true,
    }));
    const top = await pages.append((id) => encodeLeafPages(id, buckets, PAGE_BYTES));
    for (const id of [0, 1] as const)
      await file.write(
        encodeMeta(id, { pageSize: PAGE_BYTES, root: top, pages: pages.next, txid: BigInt(id) }),
        0,
        PAGE_BYTES,
        id * PAGE_BYTES,
      );

    const hash = createHash('sha256');
    for await (const chunk of file.createReadStream({ start: 0, autoClose: false })) hash.update(chunk as Buffer);
    await file.writeFile(hash.digest());
  } finally {
    await file.close();
  }
}
