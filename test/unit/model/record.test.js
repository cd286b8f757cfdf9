import assert from 'node:assert/strict';
import fc from 'fast-check';
import { newestRecord, recordSchema, recoveredRecord, withEntry, withState } from '../../../src/model/record.js';
import { expiredSetAside } from '../../../src/model/set-aside.js';
import { raisedRevision } from '../../../src/model/revision.js';
import { entry, NOW, recordOf, SEEDED, upTo } from '../../support/situations.js';

const DAY = 86_400_000;

describe('the raised revision', () => {
  it('is above every revision seen, and exact beyond 2^53', () => {
    const revisions = fc.array(fc.option(fc.bigInt(0n, 2n ** 62n).map(String), { nil: undefined }));
    const property = fc.property(revisions, (seen) => {
      const raised = BigInt(raisedRevision(seen, NOW));
      assert.ok(seen.every((revision) => raised >= BigInt(revision ?? 0) + 1_000_000_000n));
    });
    fc.assert(property, SEEDED);
  });

  it('outruns a busy cluster by the clock alone, when every trace of it is lost', () => {
    const first = BigInt(raisedRevision(['5'], NOW));
    const writtenInAnHour = 50_000n * 3600n;
    assert.ok(BigInt(raisedRevision(['5'], NOW + DAY / 24)) > first + writtenInAnHour);
  });
});

describe("the hosts' record", () => {
  it('is that of the host with the highest generation', () => {
    const [older, newer] = [1, 2].map((generation) => ({ ...recordOf(), generation }));
    assert.equal(newestRecord([undefined, newer, older]), newer);
  });

  it('counts a request as carried out only past the point of no return', () => {
    const started = recordOf([entry('a', 'started', { requestId: 'r' })]);
    const verifiedAfter = (state) => withState(started, 'a', state).requests[0]?.verified;
    assert.deepEqual(['rolling-back', 'rolled-back', 'unverified', 'done'].map(verifiedAfter), [
      undefined,
      undefined,
      false,
      true,
    ]);
  });

  it('stays small, yet never forgets an entry whose data is still set aside', () => {
    let record = recordOf();
    for (const n of upTo(300))
      record = withEntry(record, entry(`op-${n}`, 'done', { source: 's' }), String(n), ['op-2']);
    assert.equal(record.entries.length, 41);
    assert.equal(record.entries[0].operation, 'op-2');
    assert.equal(recordSchema.parse(record).highestRevision, '300');
  });

  it("drops an unfinished restore from the store's copy, since the hosts have lost its files", () => {
    assert.deepEqual(recoveredRecord(recordOf([entry('a'), entry('b', 'started')])).entries, [entry('a')]);
  });
});

describe('retention of set-aside data', () => {
  const aged = (days, index) => entry(`op-${index}`, 'done', { at: new Date(NOW - days * DAY).toISOString() });

  it('deletes exactly what is both beyond the count and old enough, and nothing that it does not know', () => {
    const ages = fc.array(fc.nat(30), { maxLength: 12 }).map((days) => days.sort((a, b) => b - a));
    const property = fc.property(ages, fc.integer({ min: 1, max: 5 }), fc.nat(20), (days, keep, minAge) => {
      const entries = days.map(aged);
      const present = ['stranger', ...entries.map(({ operation }) => operation)];
      const expected = days.flatMap((age, index) =>
        index < days.length - keep && age >= minAge ? [`op-${index}`] : [],
      );
      assert.deepEqual(expiredSetAside(recordOf(entries), present, { keep, minAge: `${minAge}d` }, NOW), expected);
    });
    fc.assert(property, SEEDED);
  });

  it('keeps what undo would return to after a take-over', () => {
    const record = recordOf([aged(9, 0), { ...aged(8, 1), finishes: 'op-0' }]);
    assert.deepEqual(expiredSetAside(record, ['op-0', 'op-1'], { keep: 1 }, NOW), []);
  });
});
