import assert from 'node:assert/strict';
import fc from 'fast-check';
import { checkRestore } from '../../../src/model/checks/restore.js';
import { checkSameCluster, checkStillAsPlanned } from '../../../src/model/checks/stale.js';
import { chooseTool } from '../../../src/model/checks/tools.js';
import { checkProof, checkRestoredMembers, whatIsLacking } from '../../../src/model/checks/verdict.js';
import { mayTakeOver } from '../../../src/model/permit.js';
import {
  codes,
  entry,
  GIB,
  member,
  membersIn,
  peer,
  recordOf,
  SEEDED,
  situation,
  snapshot,
  upTo,
} from '../../support/situations.js';

const check = (seen, source = snapshot(), consents = {}) => codes(checkRestore(seen, source, consents));
const withFirst = (changes, more) =>
  situation([member(1, 'serving', changes), ...membersIn('serving', 'serving', 'serving').slice(1)], more);
const healthy = withFirst();

describe('the checks before a restore', () => {
  it('pass for a cluster that serves, has lost quorum, or has lost all its data', () => {
    assert.deepEqual(check(healthy), []);
    assert.deepEqual(check(situation(membersIn('no-quorum', 'empty', 'stopped'))), []);
    assert.deepEqual(check(situation(membersIn('empty', 'empty', 'empty'))), []);
  });

  it('leave out a member only when --without names it, and a possible quorum only when it is fenced', () => {
    const fates = fc.array(fc.constantFrom('included', 'named', 'forgotten'), { minLength: 1, maxLength: 7 });
    const property = fc.property(
      fates,
      fc.constantFrom('serving', 'stopped', 'empty'),
      fc.boolean(),
      (all, state, fenced) => {
        fc.pre(all.includes('included'));
        const those = (fate) => upTo(all.length).filter((n) => all[n - 1] === fate);
        const members = those('included').map((n) => member(n, state, { size: all.length }));
        const seen = situation(members, { without: those('named').map((n) => `h${n}`) });
        const found = check(seen, snapshot({ members: upTo(all.length).map(peer) }), { fenced });

        assert.equal(found.includes('MEMBER_NOT_IN_FILE'), all.includes('forgotten'));
        if (all.includes('forgotten')) return;
        assert.equal(found.includes('QUORUM_LEFT_OUT'), !fenced && 2 * those('named').length > all.length);
      },
    );
    fc.assert(property, SEEDED);
  });

  it("take a member's own name in --without when no Host is left for it, and suggest a host for a typo", () => {
    const two = healthy.members.slice(0, 2);
    assert.deepEqual(check(situation(two, { without: ['m3'] })), []);
    assert.match(checkRestore(situation(two, { without: ['m33'] }), snapshot(), {})[0].remedy, /Did you mean m3/);
  });

  it('believe a quorum over the members that the settings and the snapshot remember', () => {
    const stale = { settings: { initialCluster: upTo(5).map(peer) } };
    assert.deepEqual(check(withFirst(stale), snapshot({ members: upTo(5).map(peer) })), []);
  });

  it('refuse hosts of two clusters, and one member listed twice', () => {
    const [first, second, third] = healthy.members;
    const mixed = [
      { ...first, record: recordOf() },
      { ...second, record: { ...recordOf(), clusterId: 'theirs' } },
      third,
    ];
    assert.deepEqual(check(situation(mixed)), ['NOT_ONE_CLUSTER']);
    assert.deepEqual(check(situation([...healthy.members, { ...first, host: 'h4' }])), ['NOT_ONE_CLUSTER']);
  });

  it("refuse another cluster's snapshot on the same addresses, unless that is meant", () => {
    const seen = withFirst({}, { record: recordOf() });
    const from = (id) => snapshot({}, { manifest: { cluster: { id } } });
    assert.deepEqual(check(seen, from('ours')), []);
    assert.deepEqual(check(seen, from('theirs')), ['SNAPSHOT_OF_OTHER_CLUSTER']);
    assert.deepEqual(check(seen, from('theirs'), { allowOtherCluster: true }), []);
  });

  for (const [version, expected] of [
    ['3.3', 'SNAPSHOT_TOO_OLD'],
    ['3.4', undefined],
    ['3.6', 'SNAPSHOT_TOO_NEW'],
    ['3.10', 'SNAPSHOT_TOO_NEW'],
  ]) {
    it(`${expected ? 'refuse' : 'take'} a snapshot of etcd ${version} for 3.5`, () => {
      assert.equal(check(healthy, snapshot({ clusterVersion: version }))[0], expected);
    });
  }

  it('need room for the upload and the data built from it, within the quota', () => {
    assert.deepEqual(check(withFirst({ facts: { freeBytes: 2 * GIB } })), ['DISK_TOO_SMALL']);
    assert.deepEqual(check(withFirst({ facts: { freeBytes: 2.2 * GIB } })), []);
    assert.deepEqual(check(withFirst({ settings: { quotaBytes: GIB - 1 } })), ['SNAPSHOT_OVER_QUOTA']);
  });

  it("do not count a data folder's WAL twice when recovering from it", () => {
    const folders = { kind: 'folders', sizes: [{ bytes: GIB, dbBytes: 1000 }] };
    assert.deepEqual(check(withFirst({ facts: { freeBytes: 1.2 * GIB } }), folders), []);
    assert.deepEqual(check(withFirst({ facts: { freeBytes: GIB } }), folders), ['DISK_TOO_SMALL']);
  });

  it("count a dead operation's working files as free space, and not a folder that the record does not know", () => {
    const facts = { freeBytes: GIB, leftovers: [{ operation: 'dead', bytes: 2 * GIB }] };
    assert.deepEqual(check(withFirst({ facts, record: recordOf([entry('dead')]) })), []);
    assert.deepEqual(check(withFirst({ facts, record: recordOf() })), ['DISK_TOO_SMALL']);
  });

  it('refuse a member that an earlier rescue left with force-new-cluster on', () => {
    assert.deepEqual(check(withFirst({ settings: { forcesNewCluster: true, sources: [] } })), ['FORCE_NEW_CLUSTER_ON']);
  });

  it('need a login only for a snapshot that has users', () => {
    const lockedOut = withFirst({ clientProblems: [{ code: 'ETCD_AUTH_FAILED' }] });
    assert.deepEqual(check(lockedOut), []);
    assert.deepEqual(check(lockedOut, snapshot({ authEnabled: true })), ['ETCD_AUTH_FAILED', 'CREDENTIALS_NEEDED']);
    assert.match(checkRestore(lockedOut, snapshot({ authEnabled: true }), {})[0].remedy, /stop etcd on every member/);
  });

  it('refuse a restore that would stop its own worker or Temporal, and allow one from a shell on a member', () => {
    const bound = (program) => ({ facts: { boundUnits: [{ unit: 'bound.service', program }] } });
    const workerIn = (machineId, unit) => ({ worker: { machineId, unit } });
    assert.deepEqual(check(withFirst(bound('node'), workerIn('machine-1', 'bound.service'))), ['WOULD_STOP_ITSELF']);
    assert.deepEqual(check(withFirst(bound('temporal-server'))), ['WOULD_STOP_ITSELF']);
    assert.deepEqual(check(withFirst(bound('node'), workerIn('laptop', 'bound.service'))), []);
    assert.deepEqual(check(withFirst(bound('node'), workerIn('machine-1', 'ssh.service'))), []);
  });
});

describe('the choice of a restore tool', () => {
  const tool = (program, version) => ({ path: `/${program}-${version}`, program, version });
  const having = (n, version, tools, arch = 'x86_64') =>
    member(n, 'empty', { settings: { version, tools }, facts: { arch } });

  it("never takes 3.6's etcdctl, which cannot restore, nor another version's tool that is not known to work", () => {
    const only = (version, ...tools) => chooseTool(having(1, version, tools), [])?.path;
    assert.equal(only('3.6.4', tool('etcdctl', '3.6.4'), tool('etcdutl', '3.6.4')), '/etcdutl-3.6.4');
    assert.equal(only('3.6.4', tool('etcdctl', '3.6.4')), undefined);
    assert.equal(only('3.5.16', tool('etcdutl', '3.6.4')), undefined);
    assert.equal(only('3.5.1', tool('etcdctl', '3.4.23')), undefined);
    assert.equal(only('3.5.16', tool('etcdctl', '3.4.23')), '/etcdctl-3.4.23');
    assert.equal(only('3.4.23', tool('etcdutl', '3.5.16')), '/etcdutl-3.5.16');
    assert.equal(only('3.5.16', tool('etcdctl', '3.4.23'), tool('etcdctl', '3.5.9')), '/etcdctl-3.5.9');
  });

  it('borrows from a member, and then from the worker, of the same architecture', () => {
    const tools = [tool('etcdutl', '3.5.16')];
    const bare = having(1, '3.5.16', []);
    assert.equal(chooseTool(bare, [having(2, '3.5.16', tools, 'aarch64'), having(3, '3.5.16', tools)]).lender, 'h3');
    assert.deepEqual(chooseTool(bare, [], { arch: 'x86_64', tools }), {
      lent: true,
      path: tools[0].path,
      lender: undefined,
    });
    assert.equal(chooseTool(bare, [], { arch: 'aarch64', tools }), undefined);
  });
});

describe('a plan', () => {
  const change = (planned, now) => checkStillAsPlanned(planned, now)[0]?.message;

  it('is not made stale by new writes, or by a member that stops', () => {
    assert.equal(change(healthy, withFirst({ status: { revision: '999' } })), undefined);
    assert.equal(change(healthy, situation(membersIn('serving', 'serving', 'stopped'))), undefined);
  });

  it('is made stale by another operation, other settings, lost data, or a cluster that has come back', () => {
    assert.match(change(healthy, withFirst({}, { record: recordOf([entry('theirs')]) })), /theirs has run/);
    assert.match(change(healthy, withFirst({ facts: { dataDir: '/other' } })), /settings on h1/);
    assert.match(change(healthy, situation(membersIn('serving', 'serving', 'empty'))), /h3 has lost its data/);
    assert.match(change(situation(membersIn('stopped', 'stopped', 'stopped')), healthy), /begun to serve/);
  });
});

describe('a permit', () => {
  it('is taken over when its holder has ended, with --take-over when that is unknown, and never while it runs', () => {
    const verdicts = (takeOver) => ['ended', 'unknown', 'running'].map((holder) => mayTakeOver(holder, takeOver));
    assert.deepEqual(verdicts(false), [true, false, false]);
    assert.deepEqual(verdicts(true), [true, true, false]);
  });
});

describe('the verification of a restore', () => {
  const { status } = member(1, 'serving');
  const verify = (changes) =>
    checkRestoredMembers([{ host: 'h1', status: { ...status, ...changes } }], upTo(3).map(peer), '100');

  it('judges a start by the cluster id that answers', () => {
    assert.equal(whatIsLacking(status, { etcdClusterId: '77' }), undefined);
    assert.match(whatIsLacking(status, { etcdClusterId: '78' }), /another cluster/);
  });

  it('fails on other members, a revision that was not raised, an alarm, missing keys or unequal hashes', () => {
    assert.deepEqual(verify({}), []);
    for (const changes of [{ members: upTo(4).map(peer) }, { revision: '99' }, { alarms: ['NOSPACE'] }]) {
      assert.deepEqual(codes(verify(changes)), ['VERIFY_FAILED']);
    }
    const hashes = (...each) => each.map((hash) => ({ host: 'h', hash }));
    assert.deepEqual(checkProof({ keyCount: 5, hashes: hashes(1, 1) }, 5), []);
    assert.deepEqual(codes(checkProof({ keyCount: 0, hashes: hashes(1, 2) }, 5)), ['VERIFY_FAILED', 'VERIFY_FAILED']);
  });
});

describe('the plan of a rollout or a deletion', () => {
  const planned = upTo(3).map((n) => member(n, 'serving'));

  it('is stale once a restore has given the cluster another id', () => {
    const restored = planned.map((one) => ({ ...one, status: { ...one.status, clusterId: 'another' } }));
    assert.deepEqual(codes(checkSameCluster(planned, restored)), ['PLAN_STALE']);
  });

  it('is not made stale by a member that has stopped answering', () => {
    assert.deepEqual(checkSameCluster(planned, planned.with(0, { ...planned[0], status: undefined })), []);
  });
});
