import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { Digester } from '../../../src/activities/snapshots/digest.js';
import { LiveKeys } from '../../../src/activities/snapshots/live-keys.js';

describe('the count of live keys', () => {
  it('is that of a Set, through puts, deletes and revivals of keys that are nearly alike', () => {
    const [live, model] = [new LiveKeys(), new Set()];
    for (let step = 0; step < 400_000; step++) {
      const key = `/registry/pods/default/web-${(step * 7919) % 150_001}`;
      const isPut = step % 3 !== 0;
      live.set(Buffer.from(key), isPut);
      model[isPut ? 'add' : 'delete'](key);
      if (live.count !== model.size) assert.fail(`${live.count} keys at step ${step}, not ${model.size}`);
    }
    assert.equal(live.count, model.size);
  });
});

describe('hashing a snapshot in one pass', () => {
  const sha256 = (bytes) => createHash('sha256').update(bytes).digest();

  it('gives its hash and judges its checksum, however it is cut into chunks', () => {
    const sizes = fc.array(fc.nat(70));
    const property = fc.property(fc.uint8Array({ maxLength: 200 }), fc.boolean(), sizes, (body, isWhole, lengths) => {
      const file = Buffer.concat([body, sha256(isWhole ? body : Buffer.concat([body, Buffer.of(0)]))]);
      const digester = new Digester();
      let at = 0;
      for (const length of [...lengths, file.length]) digester.update(file.subarray(at, (at += length)));
      assert.deepEqual(digester.finish(), { sha256: sha256(file).toString('hex'), checksumMatches: isWhole });
    });
    fc.assert(property, { seed: 1 });
  });
});
