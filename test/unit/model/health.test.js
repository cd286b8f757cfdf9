import assert from 'node:assert/strict';
import { chooseDefragmentation, checkSameDefragmentation } from '../../../src/model/defrag.js';
import { diagnose } from '../../../src/model/diagnosis.js';
import { wantedSchedules } from '../../../src/model/wanted-schedule.js';
import { judgeChange, NOTHING_REPORTED } from '../../../src/model/health/alerts.js';
import { defragPlan } from '../../../src/model/plans/defrag.js';
import { healthFields } from '../../../src/model/spec/etcd-health.js';
import { codes, GIB, member, membersIn, NOW, situation, upTo } from '../../support/situations.js';

const SNAPSHOT = { revision: '1' };
const two = () => [member(1, 'serving'), member(2, 'serving')];
const withThird = (...third) => situation([...two(), member(3, ...third)]);
const allWith = (status) => situation(upTo(3).map((n) => member(n, 'serving', { status })));

describe('health checks', () => {
  const expiring = (days) => ({ certificates: [{ file: '/c', notAfter: new Date(NOW + days * 864e5).toISOString() }] });
  const behind = { leaderId: '1', raftIndex: '9000', appliedIndex: '100' };
  const fourth = situation([...membersIn('serving', 'serving', 'serving'), member(4, 'empty')]);
  const short = situation(membersIn('serving'));
  short.target.cluster = { kind: 'EtcdCluster', spec: { replicas: 3 } };

  for (const [what, seen, health, found] of [
    ['nothing wrong', withThird('serving'), 'healthy', []],
    ['a closed port', withThird('stopped'), 'degraded', ['MEMBER_DOWN']],
    ['a member with no leader', withThird('no-quorum'), 'degraded', ['MEMBER_CUT_OFF']],
    ['a member that lags', withThird('serving', { status: behind }), 'degraded', ['MEMBER_LAGGING']],
    ['a learner', withThird('no-quorum', { status: { isLearner: true } }), 'degraded', ['MEMBER_LEARNER']],
    ['NOSPACE', allWith({ alarms: ['NOSPACE'], dbBytes: 2 * GIB }), 'degraded', ['ALARM_NOSPACE']],
    ['CORRUPT', allWith({ alarms: ['CORRUPT'], hasQuorum: false }), 'down', ['NO_QUORUM', 'ALARM_CORRUPT']],
    ['a database near its quota', withThird('serving', { status: { dbBytes: 1.7 * GIB } }), 'healthy', ['QUOTA_NEAR']],
    ['a certificate that ends soon', withThird('serving', expiring(29)), 'healthy', ['CERTIFICATE_ENDING']],
    ['one that has ended', withThird('serving', expiring(-1)), 'healthy', ['CERTIFICATE_EXPIRED']],
    ['a member with no host', situation(two()), 'degraded', ['MEMBER_NOT_IN_FILE']],
    ['a host with no member', fourth, 'degraded', ['HOST_NOT_MEMBER']],
    ['fewer members than replicas', short, 'degraded', ['MEMBERS_MISSING']],
    ['a dead spare', { ...withThird('serving'), spares: [{ host: 'h4', state: 'unseen' }] }, 'healthy', []],
    ['old data', { ...withThird('serving'), spares: [{ host: 'h4', state: 'stray' }] }, 'healthy', ['STRAY_DATA']],
  ]) {
    it(`find ${what}, and status says the same`, () => {
      const { problems, advice, ...rest } = diagnose(seen, [], SNAPSHOT);
      assert.deepEqual([rest.health, codes(problems)], [health, found]);
      for (const { remedy } of problems) assert.ok(advice.join(' ').includes(remedy), remedy);
    });
  }

  it('do not take members that were asked at different instants for lagging', () => {
    const later = { leaderId: '1', raftIndex: '90000', appliedIndex: '90000' };
    const seen = situation([
      member(1, 'serving', { status: later }),
      member(2, 'serving', { status: { leaderId: '1' } }),
    ]);
    assert.ok(!codes(diagnose(seen, [], SNAPSHOT).problems).includes('MEMBER_LAGGING'));
  });

  it('offer the most advanced survivor when quorum is lost, with the hosts to leave out', () => {
    const survivors = [90, 120].map((revision, index) =>
      member(index + 1, 'no-quorum', { size: 5, status: { revision: String(revision) } }),
    );
    const failures = ['h3', 'h4', 'h5'].map((host) => ({ code: 'HOST_UNREACHABLE', host }));
    const [{ remedy }] = diagnose(situation(survivors), failures, { revision: '100' }).problems;
    assert.match(remedy, /--from-member h2 --without h3 --without h4 --without h5`\. Or run .*--snapshot latest/);
  });

  it('are scheduled only when the spec asks for them or for autoHeal', () => {
    const count = (spec) => wantedSchedules({ cluster: { spec } }).length;
    assert.deepEqual([{}, { autoHeal: false }, { autoHeal: true }, { healthCheck: {} }].map(count), [0, 0, 1, 1]);
  });

  it('refuse an interval of nothing', () => {
    const { error } = healthFields.healthCheck.safeParse({ interval: '0s' });
    assert.equal(error.issues[0].message, 'must be between 1s and 1h');
  });
});

describe('an alert', () => {
  const verdictOf = (letter, index) =>
    letter === '.'
      ? { health: 'healthy', problems: [] }
      : { health: 'degraded', problems: [{ code: 'MEMBER_DOWN', host: letter, message: `${index}` }] };

  /** A check a minute. Gives the same text with only the checks that alerted. */
  function alertsOver(checks, isBusy = false) {
    let alerts = NOTHING_REPORTED;
    return checks.replace(/./g, (letter, index) => {
      const judged = judgeChange(alerts, verdictOf(letter, index), { now: index * 60_000, isBusy });
      alerts = judged.alerts;
      return judged.isNews ? letter : ' ';
    });
  }

  it('is sent once for each change that lasts two checks, recovery included', () => {
    assert.equal(alertsOver('..a.a..aaaabb...'), '        a   b . ');
  });

  it('waits ten minutes while an operation holds the cluster', () => {
    assert.equal(alertsOver('aaaaa.aaaaaaaaaaaa', true), '                a ');
  });
});

describe('a defragmentation', () => {
  const refusal = (...args) => codes(findingsThrownBy(() => chooseDefragmentation(...args)));
  function findingsThrownBy(work) {
    try {
      work();
      return [];
    } catch (error) {
      return error.findings;
    }
  }
  const warningsOf = (seen, compact) => defragPlan(seen, chooseDefragmentation(seen, compact)).warnings.join('\n');

  it('takes the leader last', () => {
    const seen = situation(upTo(3).map((n) => member(n, 'serving', { status: { isLeader: n === 1 } })));
    assert.deepEqual(
      chooseDefragmentation(seen).members.map(({ host }) => host),
      ['h2', 'h3', 'h1'],
    );
  });

  it('announces an outage exactly when the members that keep serving are no quorum', () => {
    for (const size of upTo(7)) {
      for (let up = Math.floor(size / 2) + 1; up <= size; up++) {
        const without = upTo(size)
          .slice(up)
          .map((n) => `h${n}`);
        const seen = situation(
          upTo(up).map((n) => member(n, 'serving', { size })),
          { without },
        );
        assert.equal(/stops serving/.test(warningsOf(seen)), 2 * (up - 1) <= size, `${up} of ${size}`);
      }
    }
  });

  it('needs room for the live data, which under compaction is judged afterwards', () => {
    const tight = withThird('serving', { status: { dbBytesInUse: GIB }, facts: { freeBytes: GIB } });
    assert.deepEqual(refusal(tight), ['DISK_TOO_SMALL']);
    assert.match(warningsOf(tight, true), /disk of h3 has too little room/);
  });

  it('never compacts for an alarm that came after the plan', () => {
    const [planned, now] = [[], ['NOSPACE']].map((alarms) => chooseDefragmentation(allWith({ alarms })));
    assert.deepEqual([planned.compacts, codes(checkSameDefragmentation(planned, now))], [false, ['PLAN_STALE']]);
  });

  it('warns of the versions that a crash can damage', () => {
    assert.match(warningsOf(allWith({ version: '3.5.5' })), /before 3\.5\.6/);
    assert.equal(warningsOf(allWith({ version: '3.5.16' })), '');
  });
});
