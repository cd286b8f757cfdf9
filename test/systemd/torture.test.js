import assert from 'node:assert/strict';
import { needsSystemdLab } from '../lab/index.js';
import { planOf, violationsOf } from '../torture/campaign.js';

describe('a sample of the torture campaign', function () {
  this.timeout(400_000);
  before(function () {
    needsSystemdLab(this);
  });

  for (const seed of [3, 9, 14])
    it(`breaks no safety rule in the first operations of seed ${seed}`, async () =>
      assert.deepEqual(await violationsOf(planOf(seed, 3)), []));
});
