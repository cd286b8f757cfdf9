import assert from 'node:assert/strict';
import fc from 'fast-check';
import { periodsIn } from '../../../src/model/backups/periods.js';
import { prunePlan, summarize } from '../../../src/model/backups/pruning.js';
import { judge } from '../../../src/model/backups/retention.js';
import { NOW, SEEDED, upTo } from '../../support/situations.js';

const HOUR = 3_600_000;
const DAMAGE = { code: 'SNAPSHOT_DAMAGED', message: 'It is cut short.', remedy: 'Delete it.' };
const ZONES = ['UTC', 'Europe/Berlin', 'America/St_Johns', 'Asia/Kathmandu', 'Pacific/Kiritimati'];

const stored = (name, time, { id = 'ours', operation = name, ...rest } = {}) => ({
  name,
  time: typeof time === 'string' ? Date.parse(time) : time,
  manifest: { operation, cluster: { id } },
  usedBy: [],
  ...rest,
});
const policyOf = (keep, timeZone = 'UTC') => ({ keep, timeZone, clusterId: 'ours', asOf: NOW });
const keptOf = (entries, policy) => judge(entries, policy).flatMap(({ name, kept }) => (kept ? name : []));
const atTimes = (...times) => times.map((time) => stored(time, time));
/** `s1` is the newest. */
const hourly = (...traits) => traits.map((trait, index) => stored(`s${index + 1}`, NOW - (index + 1) * HOUR, trait));

describe('retention', () => {
  it('keeps the newest of each period, and says which rules do', () => {
    const entries = atTimes(
      '2029-12-31T18:30Z',
      '2029-12-31T18:00Z',
      '2029-12-31T06:00Z',
      '2029-12-30T23:00Z',
      '2029-12-30T01:00Z',
      '2029-11-02T00:00Z',
      '2029-11-01T00:00Z',
    );
    assert.deepEqual(
      judge(entries, policyOf({ last: 1, hourly: 2, weekly: 2, monthly: 2 })).map(({ reason }) => reason),
      [
        'last 1, hourly 1, weekly 1, monthly 1',
        'no rule keeps it',
        'hourly 2',
        'weekly 2',
        'no rule keeps it',
        'monthly 2',
        'no rule keeps it',
      ],
    );
  });

  it('keeps an ISO week whole across the new year', () => {
    const entries = atTimes('2027-01-03T12:00Z', '2026-12-28T00:00Z', '2026-12-27T23:59Z');
    assert.deepEqual(keptOf(entries, policyOf({ weekly: 9 })), ['2027-01-03T12:00Z', '2026-12-27T23:59Z']);
  });

  it("ends a day at the time zone's midnight", () => {
    const entries = atTimes('2029-06-01T22:30Z', '2029-06-01T21:30Z');
    assert.equal(keptOf(entries, policyOf({ daily: 2 })).length, 1);
    assert.equal(keptOf(entries, policyOf({ daily: 2 }, 'Europe/Berlin')).length, 2);
  });

  it('counts the hour that autumn repeats as two', () => {
    const entries = atTimes('2029-10-28T01:30Z', '2029-10-28T00:30Z', '2029-10-28T00:10Z');
    assert.equal(keptOf(entries, policyOf({ hourly: 9 }, 'Europe/Berlin')).length, 2);
  });

  it('keeps the newest three good ones by time, and none is lost to a name, an id or a wrong clock', () => {
    const entries = [
      ...hourly({ problem: DAMAGE }, { drill: { passed: false } }, {}, { operation: 'other' }, {}, {}, {}),
      stored('theirs', NOW - 99 * HOUR, { id: 'a cluster of the same name' }),
      stored('unreadable', NOW - 99 * HOUR, { manifest: undefined, problem: DAMAGE }),
      stored('from the future', NOW + HOUR),
    ];
    const deleted = judge(entries, policyOf({ last: 3 })).filter(({ kept }) => !kept);
    assert.deepEqual(deleted, [{ name: 's7', kept: false, reason: 'no rule keeps it' }]);
  });

  it('lets a damaged snapshot go when a good one of its age would', () => {
    assert.deepEqual(keptOf(hourly({}, { problem: DAMAGE }), policyOf({ last: 1 })), ['s1']);
  });

  it('keeps the newest that has its secrets and lacks least', () => {
    const lacking = (...missing) => ({
      manifest: { operation: 's', cluster: { id: 'ours' }, secrets: {}, kept: { missing } },
    });
    const kept = (...traits) => keptOf(hourly(...traits), policyOf({ last: 1 }));
    assert.deepEqual(kept(lacking('a host'), lacking('a host'), lacking(), lacking()), ['s1', 's3']);
    assert.deepEqual(kept({}, { ...lacking(), companionProblems: [DAMAGE] }, lacking()), ['s1', 's3']);
    assert.deepEqual(kept(lacking('a key', 'a host'), lacking('a key'), lacking('a key')), ['s1', 's2']);
    assert.deepEqual(kept(lacking(), lacking()), ['s1']);
  });

  it('deletes nothing while no snapshot is good', () => {
    assert.equal(keptOf(hourly(...upTo(3).map(() => ({ problem: DAMAGE }))), policyOf({ last: 1 })).length, 3);
  });

  it('plans for 10,000 snapshots in a few kilobytes', () => {
    const policy = policyOf({ last: 5000 });
    const pruning = summarize(judge(hourly(...upTo(10_000).map(() => ({}))), policy));
    const plan = prunePlan('main', policy, pruning, []);
    assert.equal(plan.title, 'Delete 5000 snapshots of main, and keep 5000');
    assert.deepEqual(plan.facts.at(-1), { label: 'Delete', value: 'and 4900 older ones' });
    assert.ok(JSON.stringify([pruning, plan]).length < 32_000);
  });
});

describe('retention, of any store', () => {
  const rarely = (value) => fc.constantFrom(undefined, undefined, undefined, value);
  const traits = fc.record({
    age: fc.oneof(fc.integer({ min: -5, max: 200 }), fc.integer({ min: 0, max: 9000 })),
    id: rarely('theirs'),
    operation: rarely('named by a person'),
    problem: rarely(DAMAGE),
    drill: fc.constantFrom(undefined, undefined, { passed: true }, { passed: false }),
    usedBy: fc.constantFrom([], [], [], ['restore-1']),
  });
  const stores = fc
    .array(traits, { maxLength: 40, size: 'max' })
    .map((all) => all.map(({ age, ...rest }, index) => stored(`s${index}`, NOW - (age * HOUR) / 3 - index - 1, rest)));
  const count = fc.integer({ min: 0, max: 4 });
  const rules = { last: count, hourly: count, daily: count, weekly: count, monthly: count };
  const policies = fc.tuple(fc.record(rules), fc.constantFrom(...ZONES)).map((both) => policyOf(...both));
  const holds = (check) => () => fc.assert(fc.property(stores, policies, check), { ...SEEDED, numRuns: 150 });

  const isOurs = ({ name, time, manifest }) =>
    manifest.cluster.id === 'ours' && manifest.operation === name && time <= NOW;
  const goodOf = (entries) =>
    entries.filter((one) => isOurs(one) && !one.problem && one.drill?.passed !== false).sort((a, b) => b.time - a.time);

  it(
    'never deletes the newest good one, the newest proven one, one in use, or one that is not its own',
    holds((entries, policy) => {
      const good = goodOf(entries);
      const sacred = [
        good[0],
        good.find(({ drill }) => drill),
        ...entries.filter((one) => !isOurs(one) || one.usedBy[0]),
      ];
      const kept = keptOf(entries, policy);
      for (const one of sacred.filter(Boolean)) assert.ok(kept.includes(one.name), one.name);
    }),
  );

  it(
    'keeps a good one of each of the last days that have one, and no more than the rules allow',
    holds((entries, policy) => {
      const dayOf = new Intl.DateTimeFormat('sv', { timeZone: policy.timeZone }).format;
      const daysOf = (some) => [...new Set(some.map(({ time }) => dayOf(time)))].slice(0, policy.keep.daily);
      const kept = keptOf(entries, policy);
      const left = goodOf(entries).filter(({ name }) => kept.includes(name));
      assert.deepEqual(daysOf(left), daysOf(goodOf(entries)));
      const allowed = Object.values(policy.keep).reduce((sum, one) => sum + one, 2);
      assert.ok(left.filter(({ usedBy }) => usedBy.length === 0).length <= allowed);
    }),
  );

  it(
    'keeps the same ones after a prune that was cut short, in whatever order the store lists them',
    holds((entries, policy) => {
      const kept = keptOf(entries, policy);
      const left = entries.filter(({ name }, index) => kept.includes(name) || index % 2 === 0);
      assert.deepEqual(keptOf(left.toReversed(), policy), kept);
    }),
  );

  it(
    'deletes nothing more when the rules grow',
    holds((entries, policy) => {
      const keep = Object.fromEntries(Object.entries(policy.keep).map(([rule, one]) => [rule, one + 1]));
      const kept = keptOf(entries, { ...policy, keep });
      for (const name of keptOf(entries, policy)) assert.ok(kept.includes(name), name);
    }),
  );

  it("places times in the periods that the zone's own calendar shows", () => {
    const moments = fc.tuple(fc.integer({ min: 0, max: 70_000 }), fc.integer({ min: 0, max: 200 }));
    const property = fc.property(moments, fc.constantFrom(...ZONES), ([start, gap], timeZone) => {
      const times = [start, start + gap].map((quarters) => NOW + (quarters * HOUR) / 4);
      const [a, b] = times.map(periodsIn(timeZone));
      const shown = (options) => times.map(new Intl.DateTimeFormat('en', { timeZone, ...options }).format);
      const same = (options) => new Set(shown(options)).size === 1;
      const week = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];
      const [first, second] = shown({ weekday: 'short' }).map((day) => week.indexOf(day));
      assert.deepEqual(
        [a.hourly === b.hourly, a.daily === b.daily, a.weekly === b.weekly, a.monthly === b.monthly],
        [
          same({ day: 'numeric', hour: 'numeric', timeZoneName: 'longOffset' }),
          same({ day: 'numeric' }),
          first <= second,
          same({ month: 'numeric' }),
        ],
      );
    });
    fc.assert(property, SEEDED);
  });
});
