import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { EndOfOutput, MarkedReader } from '../../../src/activities/ssh/marked-reader.js';

describe('cutting output at markers', () => {
  it('gives the same parts wherever the chunks break, and fails at an end without a marker', async () => {
    const marker = 'aab:';
    const part = fc.string({ unit: fc.constantFrom('a', 'b', 'é', '\0'), maxLength: 12 });
    const property = fc.asyncProperty(fc.array(part), fc.integer({ min: 1, max: 9 }), async (parts, size) => {
      const bytes = Buffer.from(`${parts.map((text) => text + marker).join('')}aa`);
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      );
      const reader = new MarkedReader(Readable.from(chunks));
      for (const text of parts) assert.equal(await reader.textUntil(marker), text);
      await assert.rejects(reader.until(marker), EndOfOutput);
    });
    await fc.assert(property, { seed: 1 });
  });
});
