import assert from 'node:assert/strict';
import fc from 'fast-check';
import { faultTolerance, judgeRemoval } from '../../../src/model/quorum.js';
import { SEEDED } from '../../support/situations.js';

const votersOf = (healths) => healths.map((health, index) => ({ name: `m${index}`, health }));

describe('quorum', () => {
  it('tolerates the failures that etcd documents', () => {
    assert.deepEqual([1, 2, 3, 4, 5, 6, 7].map(faultTolerance), [0, 0, 1, 1, 2, 2, 3]);
  });

  for (const [healths, safe] of [
    [['healthy'], false],
    [['healthy', 'healthy'], false],
    [['healthy', 'healthy', 'healthy'], true],
    [['down', 'healthy', 'healthy'], true],
    [['healthy', 'healthy', 'down'], false],
    [['healthy', 'healthy', 'unknown'], false],
    [['healthy', 'healthy', 'healthy', 'healthy', 'down'], true],
    [['healthy', 'healthy', 'healthy', 'unknown', 'down'], false],
  ]) {
    it(`${safe ? 'allows' : 'refuses'} removing the first of ${healths.join(', ')}`, () => {
      assert.equal(judgeRemoval(votersOf(healths), 'm0').safe, safe);
    });
  }

  it('allows a removal only when the healthy members that stay are a majority, before it and after', () => {
    const healths = fc.array(fc.constantFrom('healthy', 'down', 'unknown'), { minLength: 1, maxLength: 9 });
    const property = fc.property(healths, (all) => {
      const staying = all.slice(1).filter((health) => health === 'healthy').length;
      assert.equal(judgeRemoval(votersOf(all), 'm0').safe, 2 * staying > all.length);
    });
    fc.assert(property, SEEDED);
  });
});
