import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { gunzipped } from '../../../src/activities/snapshots/archives.js';
import { gzipped } from '../../../src/activities/snapshots/gzip-blocks.js';

const chunkLists = fc.array(
  fc.uint8Array({ maxLength: 60 }).map((bytes) => Buffer.from(bytes)),
  { maxLength: 20 },
);

describe('a snapshot that is compressed block by block', () => {
  it('comes back whole, from Refloat and from gunzip, wherever the blocks end', () =>
    fc.assert(
      fc.asyncProperty(chunkLists, fc.integer({ min: 1, max: 200 }), async (chunks, blockBytes) => {
        const packed = () => gzipped(Readable.from(chunks), blockBytes);
        assert.deepEqual(await buffer(gunzipped('snapshot', packed())), Buffer.concat(chunks));
        assert.deepEqual(execFileSync('gunzip', { input: await buffer(packed()) }), Buffer.concat(chunks));
      }),
      { seed: 1, numRuns: 50 },
    ));

  it('fails when its source does', async () => {
    async function* broken() {
      yield Buffer.from('the first block');
      throw new Error('the stream broke');
    }
    await assert.rejects(buffer(gzipped(broken(), 4)), /the stream broke/);
  });
});
