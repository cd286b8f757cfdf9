import assert from 'node:assert/strict';
import fc from 'fast-check';
import { checkStillAsPlanned } from '../../../src/model/checks/stale.js';
import { chooseMembersToStart } from '../../../src/model/checks/start.js';
import { checkUndoIsMeant } from '../../../src/model/checks/undo.js';
import { checkOneClusterId } from '../../../src/model/checks/verdict.js';
import { diagnose } from '../../../src/model/diagnosis.js';
import { plainText } from '../../../src/model/plans/markdown.js';
import { restorePlan } from '../../../src/model/plans/restore.js';
import { earlierRunOf, settlementOf } from '../../../src/model/situation.js';
import { setAsideSource } from '../../../src/model/source.js';
import { chooseRecord } from '../../../src/model/survey.js';
import {
  entry,
  member,
  membersIn,
  NOW,
  recordOf,
  SEEDED,
  situation,
  snapshot,
  upTo,
} from '../../support/situations.js';

describe('an unfinished restore', () => {
  const marked = (state, operation, mark) => {
    const members = [member(1, 'stopped', { facts: { leftovers: [{ operation, mark }] } }), member(2, 'empty')];
    return situation(members, { record: recordOf([entry('dead', state, { requestId: 'r' })]) });
  };
  const action = (...marks) => settlementOf(marked(...marks))?.action;

  it('is kept once any host has started its data, unless it was already rolling back', () => {
    assert.equal(action('started', 'dead', 'started'), 'keep');
    assert.equal(action('started', 'dead', 'swapped'), 'put-back');
    assert.equal(action('started', 'another', 'started'), 'put-back');
    assert.equal(action('rolling-back', 'dead', 'started'), 'put-back');
    assert.equal(action('done', 'dead', 'started'), undefined);
  });

  it('has used up its request once it has started its data, and not before', () => {
    assert.deepEqual(earlierRunOf(marked('started', 'dead', 'started'), 'r'), { operation: 'dead', verified: false });
    assert.equal(earlierRunOf(marked('started', 'dead', 'swapped'), 'r'), undefined);
  });

  it("makes a take-over's plan stale by getting that far meanwhile", () => {
    const [planned, now] = ['swapped', 'started'].map((mark) => marked('started', 'dead', mark));
    assert.deepEqual(checkStillAsPlanned(planned, planned), []);
    assert.match(checkStillAsPlanned(planned, now)[0].message, /dead has got further/);
  });
});

describe('the record that counts', () => {
  const stale = [member(1, 'serving', { record: recordOf() })];

  it("is the store's copy when that is newer than those of the hosts in sight, and of the same cluster", () => {
    const copy = { ...recordOf([], { leftOut: ['192.0.2.1'] }), generation: 5 };
    assert.equal(chooseRecord(stale, copy), copy);
    assert.equal(chooseRecord(stale, { ...copy, clusterId: 'theirs' }), stale[0].record);
  });

  const adopts = (one, current) => chooseRecord([one], recordOf([], current)) !== undefined;

  it("is the store's copy on hosts that have none, unless they serve another etcd cluster", () => {
    assert.ok(adopts(member(1, 'empty'), { etcdClusterId: '88' }));
    assert.ok(adopts(member(1, 'serving'), { etcdClusterId: '77' }));
    assert.ok(!adopts(member(1, 'serving'), { etcdClusterId: '88' }));
  });

  it('is not taken from the store for a peer URL that any machine has', () => {
    const at = (host, address) => {
      const own = { name: 'default', peerUrls: [`http://${host}:2380`] };
      return adopts(member(1, 'stopped', { settings: own, address }), { members: [own] });
    };
    for (const host of ['localhost', '127.0.0.1', '[::1]', '127.0.1.1']) assert.ok(!at(host, '192.0.2.1'), host);
    assert.deepEqual([at('127.0.0.1', '127.0.0.1'), at('127.3.0.2', '127.3.0.2')], [false, true]);
  });
});

describe('what undo returns to', () => {
  const keeping = (operations, holders = [1, 2, 3]) =>
    upTo(3).map((n) => {
      const setAside = operations.map((operation) => ({ operation, bytes: 1, usable: holders.includes(n) }));
      return member(n, 'serving', { facts: { setAside } });
    });
  const source = (entries, members, operation) =>
    setAsideSource(situation(members, { record: recordOf(entries) }), operation);

  it('is the data from before the last restore that took effect, or before the one that it finished', () => {
    const members = keeping(['a', 'b', 'c']);
    const later = [entry('c', 'rolled-back'), entry('d', 'done', { kind: 'memberReplace' })];
    assert.equal(source([entry('a'), entry('b'), ...later], members).setAsideBy.operation, 'b');
    assert.equal(source([entry('a'), entry('b', 'done', { finishes: 'a' })], members).setAsideBy.operation, 'a');
    assert.equal(source([entry('a'), entry('b')], members, 'a').setAsideBy.operation, 'a');
  });

  it('is read from a quorum of copies together, or else from the most advanced one alone', () => {
    const pick = ({ hosts, alone }) => [hosts, alone];
    assert.deepEqual(pick(source([entry('a')], keeping(['a'], [1, 3]))), [['h1', 'h3'], false]);
    assert.deepEqual(pick(source([entry('a', 'done', { votersBefore: 5 })], keeping(['a'], [1, 3]))), [['h3'], true]);
  });

  it('never mixes in the data of members that were outside the cluster', () => {
    const hostsWith = (...changes) => {
      const before = entry('a').before.map((standing, index) => ({ ...standing, ...changes[index] }));
      return source([entry('a', 'done', { before, votersBefore: 1 })], keeping(['a'])).hosts;
    };
    assert.deepEqual(hostsWith({}, { leftOut: true }, { leftOut: true }), ['h1']);
    assert.deepEqual(hostsWith({ etcdClusterId: '1' }, { etcdClusterId: '1' }, { etcdClusterId: '2' }), ['h3']);
  });

  it('is not taken unseen from a restore that ran after the undo was asked for', () => {
    const restores = [
      { operation: 'a', at: '2026-01-01T02:00:00.000Z' },
      { operation: 'b', at: '2026-01-01T03:00:00.000Z', finishes: 'a' },
    ];
    const codesOf = (options, askedAt) => checkUndoIsMeant(restores, options, askedAt).map(({ code }) => code);
    const [earlier, later] = ['2026-01-01T02:59:59.000Z', '2026-01-01T03:00:01.000Z'];
    assert.deepEqual(codesOf({ yes: true }, earlier), ['UNDO_OVERTAKEN']);
    assert.deepEqual(codesOf({ yes: true }, later), []);
    assert.deepEqual(codesOf({ yes: true, operation: 'a' }, earlier), []);
    assert.deepEqual(codesOf({}, earlier), []);
  });

  it('is never an empty folder', () => {
    assert.throws(() => source([entry('a')], keeping(['a'], [])), /NOTHING_TO_UNDO/);
  });
});

describe('start', () => {
  it('starts every member that has data and no other, or refuses when they are no quorum', () => {
    const states = fc.array(fc.constantFrom('stopped', 'no-quorum', 'empty'), { minLength: 1, maxLength: 7 });
    const property = fc.property(states, (all) => {
      const withData = upTo(all.length).filter((n) => all[n - 1] !== 'empty');
      const choose = () =>
        chooseMembersToStart(situation(membersIn(...all))).starting.map(({ host }) => Number(host[1]));
      if (2 * withData.length > all.length) assert.deepEqual(choose(), withData);
      else assert.throws(choose, /TOO_FEW_MEMBERS/);
    });
    fc.assert(property, SEEDED);
  });

  for (const alias of ['192.0.2.3', 'https://192.0.2.3:2380']) {
    it(`does not start a member that a restore left out as ${alias}`, () => {
      const seen = situation(membersIn('stopped', 'stopped', 'stopped'), {
        record: recordOf([], { leftOut: [alias] }),
      });
      assert.deepEqual(chooseMembersToStart(seen).skipped, [{ host: 'h3', reason: 'it was left out of the cluster' }]);
    });
  }

  it('fails when the members that came up are of different clusters', () => {
    const seen = (...ids) => ids.map((clusterId) => ({ host: 'h', status: { clusterId } }));
    assert.deepEqual(checkOneClusterId(seen('1', '1')), []);
    assert.equal(checkOneClusterId(seen('1', '2'))[0].code, 'NOT_ONE_CLUSTER');
  });
});

describe('status', () => {
  for (const [states, snapshotRevision, health, advice] of [
    [['serving', 'serving', 'stopped'], '1', 'degraded', /h3 is stopped.*refloat start/],
    [['serving', 'serving', 'empty'], '1', 'degraded', /member replace h3/],
    [['stopped', 'stopped', 'empty'], '1', 'down', /refloat start/],
    [['no-quorum', 'no-quorum', 'no-quorum'], '1', 'down', /network/],
    [['no-quorum', 'empty', 'empty'], '1', 'down', /--from-member h1/],
    [['no-quorum', 'empty', 'empty'], '100', 'down', /--snapshot latest/],
    [['empty', 'empty', 'empty'], undefined, 'down', /--snapshot FILE/],
    [['serving', 'serving', 'serving'], undefined, 'healthy', /snapshot save/],
  ]) {
    it(`advises ${advice.source} for ${states.join(', ')}`, () => {
      const found = diagnose(situation(membersIn(...states)), [], snapshotRevision && { revision: snapshotRevision });
      assert.equal(found.health, health);
      assert.match(found.advice[0], advice);
    });
  }

  it('never counts a host that it could not see as healthy, nor advises a restore before reaching it', () => {
    const seeing = (state) => situation([member(1, state)], { without: ['h2', 'h3'] });
    const failures = [{ host: 'h2' }, { host: 'h3' }];
    assert.equal(diagnose(seeing('serving'), failures, undefined).health, 'degraded');
    assert.match(diagnose(seeing('no-quorum'), failures, undefined).advice[0], /^Bring back/);
  });

  it('warns of a certificate a month before it expires', () => {
    const certificates = [{ file: '/peer.crt', notAfter: new Date(NOW + 3 * 86_400_000).toISOString() }];
    const { advice, problems } = diagnose(situation([member(1, 'serving', { size: 1, certificates })]), [], {
      revision: '1',
    });
    assert.deepEqual(advice, [`/peer.crt on h1 expires in 3 days. ${problems[0].remedy}`]);
  });
});

describe("a restore's plan", () => {
  const lost = (record) => {
    const { facts } = restorePlan(situation(membersIn('serving', 'serving', 'serving'), { record }), snapshot(), {
      hosts: [],
      facts: [],
      warnings: [],
    });
    return facts.find(({ label }) => label === 'Lost').value;
  };

  it('counts the lost revisions, unless a restore since the snapshot has made them jump', () => {
    assert.match(lost(recordOf()), /^revisions 91 to 100 \(10 revisions\)/);
    assert.match(lost({ ...recordOf(), highestRevision: '95' }), /^revisions 91 to 100, /);
  });

  it("keeps users' names as text in Temporal's UI", () => {
    assert.equal(plainText('[a](b) <i>\n*c* `refloat undo`'), '\\[a\\](b) \\<i\\> \\*c\\* `refloat undo`');
  });
});
