import assert from 'node:assert/strict';
import fc from 'fast-check';
import { listedSum } from '../../../src/activities/provisioning/archive.js';
import { blueprintOf } from '../../../src/distributions/etcd/build/blueprint.js';
import { environmentText } from '../../../src/distributions/etcd/build/files.js';
import { parseEnvironmentFile } from '../../../src/distributions/host/systemd-syntax.js';
import { differingArguments, isOwnedFlag } from '../../../src/model/build/arguments.js';
import { chooseFounders } from '../../../src/model/build/founding.js';
import { standingOf } from '../../../src/model/rollout/standing.js';
import { isOurStray } from '../../../src/model/rollout/strays.js';
import { member, peer, recordOf, SEEDED } from '../../support/situations.js';

describe('the hosts of a new cluster', () => {
  it('leave no failure domain two short of another while it has a host to give', () => {
    const domains = fc.array(fc.constantFrom('a', 'b', 'c', ''), { minLength: 1, maxLength: 12 });
    const property = fc.property(domains, fc.constantFrom(1, 3, 5), (all, replicas) => {
      const places = all.map((domain, index) => ({ host: `h${index}`, domain }));
      const chosen = chooseFounders(places, replicas);
      const countIn = (domain) => chosen.filter((one) => one.domain === domain).length;
      assert.equal(chosen.length, Math.min(replicas, places.length));
      for (const left of places.filter((place) => !chosen.includes(place)))
        assert.ok(chosen.every(({ domain }) => countIn(domain) <= countIn(left.domain) + 1));
    });
    fc.assert(property, SEEDED);
  });
});

describe("a built member's places", () => {
  const setup = { host: 'a', addresses: ['10.0.0.5', '10.9.0.5'], resolved: [], hasDefaultRoute: true };
  const of = (spec, found = {}, like = undefined) =>
    blueprintOf({ metadata: { name: 'a' }, spec }, { ...setup, ...found }, like);

  it("are on the Host's address if that is its own, and otherwise on its default route's", () => {
    assert.deepEqual(of({ address: '10.9.0.5' }).peerUrls, ['https://10.9.0.5:2380']);
    assert.equal(of({ address: 'a.example' }, { resolved: ['10.9.0.5'] }).clientUrl, 'https://10.9.0.5:2379');
    assert.equal(of({ address: '203.0.113.9' }).clientUrl, 'https://10.0.0.5:2379');
    assert.equal(of({ address: 'fd00::5' }, { addresses: ['fd00::5'] }).clientUrl, 'https://[fd00::5]:2379');
  });

  it('are not guessed among several addresses', () => {
    assert.throws(
      () => of({ address: 'alias' }, { hasDefaultRoute: false }),
      /ADDRESS_UNKNOWN.*10\.0\.0\.5, 10\.9\.0\.5/,
    );
  });

  it("follow the other members' schemes and ports, and listen everywhere for a name", () => {
    const like = { peerUrls: ['http://10.0.0.1:12380'], client: { url: 'http://127.0.0.1:12379' } };
    assert.deepEqual(of({ address: '10.0.0.5' }, {}, like).listenClientUrls, [
      'http://10.0.0.5:12379',
      'http://127.0.0.1:12379',
    ]);
    const named = of({ address: '10.0.0.5', etcd: { peerUrls: ['https://a.example:2380'] } });
    assert.deepEqual([named.listenPeerUrls, named.names.includes('a.example')], [['https://0.0.0.0:2380'], true]);
  });
});

describe('extra arguments', () => {
  it('read back from their file exactly', () => {
    const property = fc.property(fc.string({ unit: fc.constantFrom(...'a "\'\\$`%#;=é') }), (value) => {
      assert.equal(
        parseEnvironmentFile(environmentText('x', { 'log-level': value }), 252).get('ETCD_LOG_LEVEL'),
        value,
      );
    });
    fc.assert(property, SEEDED);
  });

  it('differ when changed or withdrawn, and not when the member has the same of its own', () => {
    const given = { applied: { gone: '1' }, effective: { same: '1', other: '1' }, fixed: {} };
    assert.deepEqual(differingArguments(given, { same: '1', other: '2', more: '3' }), ['gone', 'more', 'other']);
  });

  it('cannot say who a member is or whom it trusts', () => {
    for (const flag of [
      'name',
      'initial-cluster-state',
      'force-new-cluster',
      'peer-trusted-ca-file',
      'client-cert-auth',
    ])
      assert.ok(isOwnedFlag(flag), flag);
    for (const flag of ['listen-metrics-urls', 'cipher-suites', 'initial-election-tick-advance'])
      assert.ok(!isOwnedFlag(flag), flag);
  });
});

describe('SHA256SUMS', () => {
  const [sum, name] = ['ab'.repeat(32), 'etcd-v3.5.16-linux-amd64.tar.gz'];
  const other = `${'0'.repeat(64)}  x${name}`;
  const saved = {
    plainly: `${other}\n${sum}  ${name}\n`,
    'on Windows': `\uFEFF${sum.toUpperCase()} *${name}\r\n${other}\r\n`,
    'as UTF-16': Buffer.from(`\uFEFF${sum}  ./${name}\r\n`, 'utf16le'),
    'with tags': `SHA256 (${name}) = ${sum}`,
  };
  for (const [how, text] of Object.entries(saved)) {
    it(`is read as it is saved ${how}`, () => assert.equal(listedSum(Buffer.from(text), name), sum));
  }
  it('has nothing for another archive', () => assert.equal(listedSum(Buffer.from(other), name), undefined));
});

describe('an etcd with no seat', () => {
  const record = {
    ...recordOf(),
    current: { etcdClusterId: '77', members: [1, 2, 3].map(peer), leftOut: ['192.0.2.4'] },
  };

  it('is cleared when it has the record, and was left out or still answers for this cluster', () => {
    assert.ok(isOurStray(member(4, 'stopped', { record }), record));
    assert.ok(isOurStray(member(5, 'no-quorum', { record }), record));
  });

  it("is left alone when it only has a former member's address, or was put on a freed host", () => {
    const theirs = { status: { clusterId: '88' } };
    assert.ok(!isOurStray(member(4, 'serving', theirs), record));
    assert.ok(!isOurStray(member(4, 'stopped', { record: { ...record, clusterId: 'other' } }), record));
    assert.ok(!isOurStray(member(4, 'serving', { ...theirs, record }), record));
    assert.ok(!isOurStray(member(5, 'stopped', { record, settings: { sources: ['/etc/default/etcd'] } }), record));
  });
});

describe('the standing of a cluster', () => {
  it('tells members apart whose ids a JavaScript number would not', () => {
    const ids = ['18446744073709551614', '18446744073709551615'];
    const sites = [1, 2].map((n) => ({
      host: { metadata: { name: `h${n}` }, spec: { address: `192.0.2.${n}` } },
      isSelected: true,
      failures: [],
      member: member(n, 'serving', { status: { memberId: ids[0], members: undefined } }),
    }));
    const listed = ids.map((id, index) => ({ ...peer(index + 1), id, isLearner: false }));
    const { members } = standingOf({ sites, cluster: { spec: {} } }, { etcdClusterId: '77', listed }, [], []);
    assert.deepEqual(
      members.map(({ health }) => health),
      ['healthy', 'unknown'],
    );
  });
});
