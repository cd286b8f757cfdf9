import assert from 'node:assert/strict';
import fc from 'fast-check';
import { specDigest } from '../../../src/model/applied.js';
import { decideHeal, operationOf } from '../../../src/model/health/heal.js';
import { overdue, trackOutages } from '../../../src/model/health/outages.js';
import { optionSchemas } from '../../../src/model/operation.js';
import { codes, member, NOW, recordOf, SEEDED, situation, upTo } from '../../support/situations.js';

const MINUTE = 60_000;
const SETTINGS = { autoHeal: true, intervalMs: MINUTE, healAfterMs: 5 * MINUTE, healBackoffMs: 10 * MINUTE };
/** A `hidden` member is healthy, and only the worker cannot reach it. A `dead` one's host is gone. */
const IN_TOUCH = ['serving', 'hidden'];
const STATES = [...IN_TOUCH, 'dead', 'stopped', 'empty', 'no-quorum'];

function sightOf(states, { minute = 0, spare = false, permit, applied, mute, facts } = {}) {
  const size = states.length;
  const inTouch = upTo(size).filter((n) => IN_TOUCH.includes(states[n - 1]));
  const hasQuorum = 2 * inTouch.length > size;
  const members = states.flatMap((state, index) => {
    if (state === 'hidden' || state === 'dead') return [];
    const shown = state === 'serving' && !hasQuorum ? 'no-quorum' : state;
    return member(index + 1, shown, { size, permit, facts });
  });
  const unseen = upTo(size)
    .map((n) => `h${n}`)
    .filter((name) => !members.some(({ host }) => host === name));
  const record = { ...recordOf(), applied: applied && { EtcdCluster: { digest: applied, by: 'ann', at: 'noon' } } };
  return {
    ...situation(members, { without: unseen, record }),
    without: [],
    spares: spare ? [{ host: 'spare', state: 'blank' }] : undefined,
    links: mute ? {} : Object.fromEntries(members.map(({ host }) => [host, inTouch.map(String)])),
    now: NOW + minute * MINUTE,
  };
}

/** Feeds sights to the checks. Each heal ends at once, with the code that `ending` gives. */
function run(sights, { ending = () => 'OK', latest, settings = SETTINGS } = {}) {
  let tracked;
  return sights.map((sight) => {
    tracked = trackOutages(tracked, sight, settings);
    const decision = decideHeal({ sight, written: sight.target, due: overdue(tracked, settings), latest }, settings);
    if (decision.heal) latest = { ...decision.heal, ended: { at: sight.now, code: ending(decision.heal) } };
    return { ...decision, minute: (sight.now - NOW) / MINUTE };
  });
}

const lasting = (states, minutes, options) => upTo(minutes).map((n) => sightOf(states, { ...options, minute: n - 1 }));
const third = (state, minutes, options) => lasting(['serving', 'serving', state], minutes, options);
const healsIn = (decisions) => decisions.flatMap(({ heal, minute }) => (heal ? `${heal.fix} at ${minute}` : []));

describe('autoHeal', () => {
  it('repeats, after its back-off, a move to a spare that removed the member and added none', () => {
    const short = lasting(['serving', 'serving'], 15, { spare: true });
    for (const { target } of short) target.cluster.spec.replicas = 3;
    const latest = (code) => ({
      memberId: '3',
      host: 'h3',
      fix: 'spare',
      attempt: 1,
      failed: {},
      ended: { at: NOW, code },
    });
    assert.deepEqual(healsIn(run(short, { latest: latest('MEMBER_STOPPED') })), ['spare at 10']);
    for (const earlier of [undefined, latest('CANCELLED')])
      assert.deepEqual(healsIn(run(short, { latest: earlier })), []);
  });

  for (const [state, spare, heals] of [
    ['stopped', true, ['start at 5']],
    ['dead', true, ['spare at 5']],
    ['empty', true, ['spare at 5']],
    ['no-quorum', true, ['spare at 5']],
    ['empty', false, ['rejoin at 5']],
    ['dead', false, []],
    ['no-quorum', false, []],
  ]) {
    it(`chooses ${heals[0] ?? 'nothing, and says so,'} for a member that is ${state}, with ${spare ? 'a' : 'no'} spare`, () => {
      const decisions = run(third(state, 7, { spare }));
      assert.deepEqual(healsIn(decisions), heals);
      assert.deepEqual(codes(decisions.at(-1).obstacles), heals.length > 0 ? [] : ['HEAL_BLOCKED']);
      for (const { kind, options } of decisions.flatMap(({ heal }) => (heal ? operationOf(heal) : [])))
        optionSchemas[kind].parse(options);
    });
  }

  it('tries a more drastic fix only after a milder one has failed, and waits twice as long each time', () => {
    const ending = ({ fix }) => (fix === 'start' ? 'MEMBER_STOPPED' : 'STEP_FAILED');
    const heals = healsIn(run(third('stopped', 80, { spare: true }), { ending }));
    assert.deepEqual(heals, ['start at 5', 'spare at 15', 'rejoin at 35', 'start at 75']);
  });

  it('leaves the data alone when the member started but could not reach the others, or the heal was cancelled', () => {
    for (const code of ['MEMBER_NOT_READY', 'CANCELLED'])
      assert.deepEqual(healsIn(run(third('stopped', 16), { ending: () => code })), ['start at 5', 'start at 15']);
  });

  it('keeps to the back-off of a heal from before a restart, and waits for one that still runs', () => {
    const earlier = { memberId: '1', fix: 'spare', attempt: 2, failed: {} };
    const after = (latest) => healsIn(run(third('stopped', 22), { latest }));
    assert.deepEqual(after({ ...earlier, ended: { at: NOW, code: 'OK' } }), ['start at 20']);
    assert.deepEqual(after(earlier), []);
  });

  it('does not count the time that the worker was away', () => {
    const sights = third('stopped', 70).filter((_, minute) => minute < 4 || minute >= 60);
    assert.deepEqual(healsIn(run(sights)), ['start at 65']);
  });

  it('heals only from the spec that was last applied', () => {
    const stale = run(third('stopped', 7, { applied: 'newer' }));
    assert.deepEqual([healsIn(stale), codes(stale.at(-1).obstacles)], [[], ['SPEC_NOT_APPLIED']]);
    const applied = specDigest(third('stopped', 1)[0].target);
    assert.deepEqual(healsIn(run(third('stopped', 7, { applied }))), ['start at 5']);
  });

  it('leaves alone a member that an operation has held down, and does nothing unless it is turned on', () => {
    assert.deepEqual(healsIn(run(third('stopped', 7, { spare: true, facts: { held: true } }))), []);
    assert.deepEqual(healsIn(run(third('stopped', 7), { settings: { ...SETTINGS, autoHeal: false } })), []);
  });

  it('heals only what a quorum has missed for the whole threshold, with no permit held, and backs off', () => {
    const rarely = (value) => fc.oneof({ weight: 6, arbitrary: fc.constant(undefined) }, fc.constant(value));
    const state = fc.oneof({ weight: 3, arbitrary: fc.constant('serving') }, fc.constantFrom(...STATES));
    const spellOf = (size) =>
      fc.record({
        states: fc.array(state, { minLength: size, maxLength: size }),
        minutes: fc.integer({ min: 1, max: 12 }),
        away: rarely(30),
        permit: rarely({ operation: 'other' }),
        mute: rarely(true),
        spare: fc.boolean(),
      });
    const stories = fc.constantFrom(1, 3, 3, 5, 5).chain((size) => fc.array(spellOf(size), { maxLength: 6 }));
    let healed = 0;

    const property = fc.property(stories, fc.constantFrom('OK', 'MEMBER_STOPPED'), (spells, code) => {
      let minute = 0;
      const moments = spells.flatMap((spell) => {
        minute += spell.away ?? 0;
        return upTo(spell.minutes).map(() => ({ ...spell, minute: minute++ }));
      });
      const decisions = run(
        moments.map((moment) => sightOf(moment.states, moment)),
        { ending: () => code },
      );
      let before = -Infinity;
      for (const { heal, minute: now } of decisions.filter((decision) => decision.heal)) {
        const index = Number(heal.memberId) - 1;
        const window = moments.filter((moment) => moment.minute >= now - 5 && moment.minute <= now);
        assert.equal(window.length, 6, 'it was watched throughout');
        for (const { states, permit, mute } of window) {
          assert.ok(!IN_TOUCH.includes(states[index]) && !permit && !mute);
          assert.ok(2 * states.filter((one) => one === 'serving').length > states.length, 'a quorum was seen');
        }
        const others = window.at(-1).states.toSpliced(index, 1);
        assert.ok(heal.fix === 'start' || others.every((one) => one === 'serving'), 'the others are whole');
        assert.equal(heal.host, `h${heal.memberId}`);
        assert.ok(now - before >= 10, 'it backed off');
        before = now;
        healed += 1;
      }
    });
    fc.assert(property, SEEDED);
    assert.ok(healed > 20, `only ${healed} heals were tried`);
  });
});
