import assert from 'node:assert/strict';
import fc from 'fast-check';
import { afterMove } from '../../../src/model/rollout/moves.js';
import { nextMove, planMoves } from '../../../src/model/rollout/next-move.js';
import { checkVersionStep } from '../../../src/model/rollout/version-rules.js';
import { codes, SEEDED } from '../../support/situations.js';

const OLD = { differences: ['runs 3.4.23'] };
const DEAD = { health: 'unknown', isReachable: false, canRestart: false };
const WELL = { domain: '', health: 'healthy', isLearner: false, isReachable: true, canRestart: true, differences: [] };

/** Members are a, b, c and so on, and a leads. Spares are given as `NAME` or `NAME:DOMAIN`. */
function cluster(members, spares = []) {
  return {
    members: members.map((member, index) => ({ ...WELL, host: 'abcdefg'[index], isLeader: index === 0, ...member })),
    spares: spares.map((spare) => spare.split(':')).map(([host, domain = '']) => ({ host, domain })),
    strays: [],
  };
}

const wishOf = (replicas, more) => ({ replicas, last: 'a', ...more });
const plan = (...args) =>
  planMoves(...args)
    .map(({ kind, host, to }) => [kind, host, to].filter(Boolean).join(' '))
    .join(', ');
const refusalOf = (standing, wish) => {
  try {
    return assert.fail(plan(standing, wish));
  } catch (error) {
    return error.findings?.[0].code ?? assert.fail(error);
  }
};

describe('the next move', () => {
  it('replaces members through a spare, reusing each freed host, and the leader last', () => {
    assert.equal(
      plan(cluster([OLD, OLD, OLD], ['x']), wishOf(3)),
      'join x, promote x, remove b, retire b, join b, promote b, remove c, retire c, ' +
        'join c, promote c, moveLeader a x, remove a, retire a',
    );
  });

  it('updates in place when there is no spare', () => {
    assert.equal(plan(cluster([OLD, OLD, OLD]), wishOf(3)), 'update b, update c, moveLeader a c, update a');
  });

  it('announces the outage of a single member updated in place, and avoids it with a spare', () => {
    assert.equal(planMoves(cluster([OLD]), wishOf(1))[0].isOutage, true);
    assert.equal(plan(cluster([OLD], ['x']), wishOf(1)), 'join x, promote x, moveLeader a x, remove a, retire a');
  });

  it('grows into the domain with the fewest up-to-date members', () => {
    const standing = cluster([{ domain: '1' }, { domain: '1' }, { domain: '2' }], ['x:1', 'y:2', 'z:3']);
    assert.equal(plan(standing, wishOf(5)), 'join z, promote z, join y, promote y');
  });

  it('shrinks by annotated Hosts, then unhealthy members, then out-of-date ones, then the fullest domain', () => {
    const [one, two] = [{ domain: '1' }, { domain: '2' }];
    const standing = cluster([one, one, two, one, OLD, DEAD, { unwanted: 'annotated' }]);
    const removed = planMoves(standing, wishOf(3)).filter(({ kind }) => kind === 'remove');
    assert.equal(removed.map(({ host }) => host).join(''), 'gfeb');
  });

  it('removes the dead before an annotated member whose vote is needed', () => {
    const standing = cluster([{}, {}, { unwanted: 'annotated' }, DEAD, DEAD], ['x']);
    assert.match(plan(standing, wishOf(3)), /^remove d, /);
  });

  it('updates in place where replacing would crowd a failure domain', () => {
    const standing = cluster(
      ['1', '2', '3'].map((domain) => ({ ...OLD, domain })),
      ['x:2'],
    );
    assert.equal(
      plan(standing, wishOf(3)),
      'join x, promote x, remove b, retire b, update c, moveLeader a x, update a',
    );
  });

  it('leaves an unreachable member alone, and rolls nothing beside it', () => {
    assert.equal(plan(cluster([{}, {}, DEAD], ['x']), wishOf(3)), '');
    assert.equal(refusalOf(cluster([OLD, OLD, DEAD], ['x']), wishOf(3)), 'MEMBER_UNHEALTHY');
    assert.equal(refusalOf(cluster([OLD, DEAD, DEAD], ['x']), wishOf(3)), 'NO_QUORUM');
  });

  it('refuses too few hosts before the first move', () => {
    assert.equal(refusalOf(cluster([{}, {}, {}], ['x']), wishOf(5)), 'TOO_FEW_HOSTS');
    assert.equal(refusalOf(cluster([{}, {}, { unwanted: 'unselected' }]), wishOf(3)), 'TOO_FEW_HOSTS');
  });

  it('promotes a learner that an earlier run left, and removes one that is down or out of date', () => {
    const withLearner = (learner) => cluster([{}, {}, OLD, { isLearner: true, ...learner }]);
    assert.equal(plan(withLearner({}), wishOf(3)), 'promote d, remove c, retire c');
    for (const fault of [OLD, { health: 'down' }])
      assert.match(plan(withLearner(fault), wishOf(3)), /^remove d, retire d/);
  });

  it('heals by removing the dead member first, and makes no other move', () => {
    const wish = wishOf(3, { heal: 'c' });
    assert.equal(plan(cluster([OLD, OLD, DEAD], ['x', 'y']), wish), 'remove c, join x, promote x');
    assert.equal(refusalOf(cluster([{}, {}, DEAD]), wish), 'NO_SPARE');
    assert.equal(refusalOf(cluster([{}, {}, {}], ['x']), wish), 'HEAL_NOT_NEEDED');
  });

  it('heals a member whose host answers on a spare, and where it was only if there is none', () => {
    const [members, wish] = [[{}, {}, { health: 'down' }], wishOf(3, { heal: 'c' })];
    assert.equal(plan(cluster(members, ['x']), wish), 'remove c, retire c, join x, promote x');
    assert.equal(plan(cluster(members), wish), 'remove c, retire c, join c, promote c');
  });

  it('leaves adopted members on their hosts, unless a Host is unwanted', () => {
    const members = [{}, OLD, { ...OLD, unwanted: 'annotated' }];
    assert.equal(
      plan(cluster(members, ['x']), wishOf(3, { inPlace: true })),
      'join x, promote x, remove c, retire c, update b',
    );
  });
});

describe('plans for random clusters', () => {
  const mostly = (usual, ...rare) => fc.oneof({ weight: 5, arbitrary: fc.constant(usual) }, fc.constantFrom(...rare));
  const domain = fc.constantFrom('', '1', '2', '3');
  const member = fc
    .tuple(
      fc.record({ domain, unwanted: mostly(undefined, 'annotated', 'unselected') }),
      fc.constantFrom({}, OLD),
      mostly({}, DEAD, { health: 'down' }, { health: 'down', canRestart: false }),
    )
    .map((parts) => Object.assign({}, ...parts));
  const cases = fc
    .record({
      voters: fc.array(member, { minLength: 1, maxLength: 7 }),
      learner: fc.option(member, { freq: 2 }),
      spares: fc.array(domain, { maxLength: 7 }),
      replicas: fc.constantFrom(1, 3, 5, 7),
      inPlace: mostly(false, true),
      heal: mostly(undefined, 'a', 'c'),
    })
    .map(({ voters, learner, spares, replicas, ...more }) => {
      const standing = cluster(
        voters,
        spares.map((one, index) => `s${index}:${one}`),
      );
      if (learner) standing.members.push({ ...WELL, ...learner, host: 'l', isLearner: true, isLeader: false });
      return { standing, wish: wishOf(replicas, more) };
    });

  const votersOf = ({ members }) => members.filter(({ isLearner }) => !isLearner);
  const serves = (standing, stopped) => {
    const up = votersOf(standing).filter(({ host, health }) => health === 'healthy' && host !== stopped);
    return 2 * up.length > votersOf(standing).length;
  };

  /** Makes moves until none is left, with `disturb` between them, and checks each. */
  function walk({ standing, wish }, disturb = (same) => same) {
    for (let count = 0; count < 100; count++) {
      const { move, refusal } = nextMove(standing, wish);
      if (!move) return { end: standing, refusal };
      const touched = standing.members.find(({ host }) => host === move.host);
      const after = afterMove(standing, move);
      assert.ok(serves(standing) && serves(after), `${move.kind} ${move.host} breaks quorum`);
      assert.ok(move.reason);
      assert.ok(after.members.filter(({ isLearner }) => isLearner).length <= 1);
      if (move.kind === 'update') assert.equal(serves(standing, move.host), !move.isOutage);
      if (move.isOutage) assert.ok(votersOf(standing).length === 1);
      if (['join', 'promote'].includes(move.kind))
        assert.ok(votersOf(standing).every(({ health }) => health === 'healthy'));
      if (['remove', 'update'].includes(move.kind) && !move.isOutage)
        assert.ok(!touched.isLeader, 'the leader is touched');
      if (move.kind === 'remove' && !touched.isLearner && touched.health === 'healthy')
        assert.ok(votersOf(after).length >= wish.replicas, 'a voter leaves before its replacement has a vote');
      standing = disturb(after, count);
    }
    return assert.fail('the plan does not end');
  }

  it('never break quorum, always end, and end at the spec', () => {
    let finished = 0;
    const property = fc.property(cases, (one) => {
      const { end, refusal } = walk(one);
      if (refusal || one.wish.heal) return;
      finished++;
      assert.equal(end.members.length, one.wish.replicas);
      assert.deepEqual(end.strays, []);
      for (const { isLearner, unwanted, differences } of end.members)
        assert.deepEqual([isLearner, unwanted, differences], [false, undefined, []]);
    });
    fc.assert(property, { ...SEEDED, numRuns: 2000 });
    assert.ok(finished > 450, `only ${finished} plans were not refused`);
  });

  it('are refused only for a cause: an unhealthy voter, or too few hosts', () => {
    const property = fc.property(cases, ({ standing, wish }) => {
      const usable = standing.members.filter((one) => !one.unwanted && one.isReachable).length + standing.spares.length;
      const isWell = votersOf(standing).every(({ health }) => health === 'healthy');
      if (isWell && usable >= wish.replicas)
        assert.equal(walk({ standing, wish: { ...wish, heal: undefined } }).refusal, undefined);
    });
    fc.assert(property, { ...SEEDED, numRuns: 1000 });
  });

  it('keep quorum and end when members die on the way', () => {
    const deaths = fc.array(fc.record({ at: fc.nat(12), victim: fc.nat(7) }), { maxLength: 3 });
    const property = fc.property(cases, deaths, (one, dying) => {
      walk(one, (standing, count) => {
        const dies = (index) => dying.some(({ at, victim }) => at === count && victim === index);
        return { ...standing, members: standing.members.map((it, index) => (dies(index) ? { ...it, ...DEAD } : it)) };
      });
    });
    fc.assert(property, { ...SEEDED, numRuns: 1000 });
  });
});

describe('version rules', () => {
  const check = (versions, wanted, isAuthOn = false) =>
    codes(
      checkVersionStep(
        versions.map((version, index) => ({ host: `h${index}`, version })),
        wanted,
        isAuthOn,
      ),
    ).join();

  it('allow a patch, one minor, and turning back while a member still runs the old version', () => {
    assert.equal(check(['3.5.9'], '3.5.16'), '');
    assert.equal(check(['3.4.23'], '3.5.16'), '');
    assert.equal(check(['3.5.16', '3.4.23'], '3.4.23'), '');
  });

  it('refuse a skipped minor and a downgrade', () => {
    assert.equal(check(['3.5.30', '3.4.23'], '3.6.14'), 'VERSION_SKIPPED');
    assert.equal(check(['3.5.16'], '3.4.23'), 'VERSION_DOWNGRADE');
    assert.equal(check(['3.5.16'], '3.5.9'), 'VERSION_DOWNGRADE');
  });

  it('refuse 3.6 until every member runs 3.5.26', () => {
    assert.equal(check(['3.5.26', '3.5.19'], '3.6.14'), 'VERSION_TOO_OLD');
    assert.equal(check(['3.5.26', '3.6.14'], '3.6.14'), '');
  });

  it('refuse to leave 3.4 with authentication on', () => {
    assert.equal(check(['3.4.23'], '3.5.16', true), 'AUTH_BLOCKS_UPGRADE');
    assert.equal(check(['3.4.23'], '3.4.30', true), '');
  });
});
