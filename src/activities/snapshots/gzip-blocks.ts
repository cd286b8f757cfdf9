// A gzip file may be several in a row, which every gunzip reads as one. Each can then be made on a core of its own.
import { promisify } from 'node:util';
import { constants, gzip } from 'node:zlib';

const BLOCK_BYTES = 1024 ** 2;
/** Node has four threads for such work, and files need one. */
const BLOCKS_AT_ONCE = 3;

async function* inBlocks(chunks: AsyncIterable<Buffer>, blockBytes: number): AsyncGenerator<Buffer> {
  let [held, bytes]: [Buffer[], number] = [[], 0];
  for await (const chunk of chunks) {
    held.push(chunk);
    if ((bytes += chunk.length) < blockBytes) continue;
    yield Buffer.concat(held);
    [held, bytes] = [[], 0];
  }
  yield Buffer.concat(held);
}

/** Higher levels take three times as long, and gain little on a database. With room for all its output, a block is one task. */
const compress = (block: Buffer): Promise<Buffer> =>
  promisify(gzip)(block, { level: constants.Z_BEST_SPEED, chunkSize: block.length + 4096 });

export async function* gzipped(chunks: AsyncIterable<Buffer>, blockBytes = BLOCK_BYTES): AsyncGenerator<Buffer> {
  const underWay: Promise<Buffer>[] = [];
  for await (const block of inBlocks(chunks, blockBytes)) {
    const packing = compress(block);
    // Its failure is thrown in its turn, which may never come.
    packing.catch(() => undefined);
    if (underWay.push(packing) >= BLOCKS_AT_ONCE) yield await underWay.shift()!;
  }
  for (const packing of underWay) yield await packing;
}
