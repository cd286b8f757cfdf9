import assert from 'node:assert/strict';
import fc from 'fast-check';
import { wantedSchedules } from '../../../src/model/wanted-schedule.js';
import { keyCountWarnings, snapshotBefore } from '../../../src/model/drills/key-count.js';
import { chooseDrillHost, choosePrograms } from '../../../src/model/drills/place.js';
import { faultOf, isDamage } from '../../../src/model/drills/verdict.js';
import { SEEDED } from '../../support/situations.js';

const GIB = 1024 ** 3;
const MANIFEST = { name: 'nightly', keyCount: 100, revision: '900', size: GIB, etcdVersion: '3.5.16' };
const tool = (program, version) => ({ path: `/${version}/${program}`, program, version });
const installed = (version, ...programs) => ({
  servers: [tool('etcd', version)],
  tools: programs.map((program) => tool(program, version)),
});

describe('drills', () => {
  it('pass on the same keys, at a revision that expired leases may have raised', () => {
    const codeFor = (keyCount, revision) => faultOf(MANIFEST, { keyCount, revision })?.code;
    assert.deepEqual([codeFor(100, '900'), codeFor(100, '1000')], [undefined, undefined]);
    for (const code of [codeFor(99, '900'), codeFor(101, '900'), codeFor(100, '99')])
      assert.equal(code, 'DRILL_MISMATCH');
  });

  it('hold no failure of the store, the key or the worker against a snapshot', () => {
    const codes = ['STORE_UNUSABLE', 'BACKUP_KEY_WRONG', 'SCRATCH_FULL', 'SNAPSHOT_UNREADABLE', 'MANIFEST_TOO_NEW'];
    assert.deepEqual(
      codes.filter((code) => isDamage({ code })),
      [],
    );
  });

  it('take only programs that can read the snapshot', () => {
    const lacks = (...args) => choosePrograms(installed(...args), '3.5.16').lacks;
    assert.equal(lacks('3.5.1', 'etcdctl'), undefined);
    assert.equal(lacks('3.6.0', 'etcdctl', 'etcdutl'), undefined);
    assert.match(lacks('3.6.0', 'etcdctl'), /no etcdutl/);
    assert.match(lacks('3.5.16', 'etcdutl'), /no etcdctl/);
    for (const version of ['3.4.23', '3.7.0']) assert.match(lacks(version, 'etcdctl', 'etcdutl'), /cannot read/);
  });

  it('run on the roomiest serving follower, and never on a leader or a disk that is short', () => {
    const traits = fc.record({
      kind: fc.constantFrom('systemd', 'staticPod', 'embedded'),
      isLeader: fc.boolean(),
      hasQuorum: fc.boolean(),
      freeGib: fc.nat(8),
    });
    const memberOf = ({ kind, freeGib, ...status }, index) => ({
      host: `host-${index}`,
      settings: { service: { kind }, binary: '/etcd', version: '3.5.16', tools: [tool('etcdctl', '3.5.16')] },
      status: { ...status, version: '3.5.16' },
      facts: { stateFreeBytes: freeGib * GIB },
    });
    const fits = (one) => one.kind !== 'embedded' && one.hasQuorum && !one.isLeader && one.freeGib >= 3;
    fc.assert(
      fc.property(fc.array(traits, { maxLength: 7 }), (all) => {
        const members = all.map(memberOf);
        const choose = () => chooseDrillHost(members, MANIFEST, ['the worker has no etcd']);
        if (!all.some(fits)) return assert.throws(choose, /DRILL_NO_ETCD.*Install etcd 3\.5 /);
        const chosen = all[members.indexOf(choose().member)];
        assert.ok(fits(chosen) && all.filter(fits).every(({ freeGib }) => freeGib <= chosen.freeGib));
      }),
      SEEDED,
    );
  });

  it("are scheduled in the backups' zone, and only when the file asks", () => {
    const wanted = (backup) =>
      wantedSchedules({ cluster: { spec: { backup } } }).flatMap(({ purpose, when }) =>
        purpose === 'drill' ? when : [],
      );
    assert.deepEqual([wanted(undefined), wanted({ schedule: '@daily', drill: { programs: '/opt' } })], [[], []]);
    assert.deepEqual(wanted({ timeZone: 'Asia/Tokyo', drill: { schedule: '@daily' } }), [
      { cron: '@daily', timeZone: 'Asia/Tokyo' },
    ]);
  });
});

describe("the warning of a snapshot's key count", () => {
  const warningsFor = (was, is) => keyCountWarnings({ name: 'new', keyCount: is }, { name: 'old', keyCount: was });

  it('begins at a fall of 30% and of 10 keys', () => {
    assert.match(warningsFor(1000, 700)[0], /700 keys, .* 1000: a fall of 30%.* restore old instead/);
    assert.match(warningsFor(10, 0)[0], /100%/);
    for (const [was, is] of [
      [1000, 701],
      [9, 0],
      [0, 0],
      [0, 50],
      [50, 500],
    ])
      assert.deepEqual(warningsFor(was, is), []);
    assert.deepEqual(keyCountWarnings(MANIFEST, undefined), []);
  });

  it("compares with the same cluster's last snapshot before it, in any order of listing", () => {
    const at = (day, id = 'ours') => ({
      name: `${id}-${day}`,
      createdAt: `2027-01-0${day}T00:00:00Z`,
      cluster: { id },
      keyCount: day,
    });
    const stored = [at(1), at(2), at(3, 'theirs'), at(4), at(5)];
    fc.assert(
      fc.property(fc.shuffledSubarray(stored, { minLength: stored.length }), (listed) => {
        assert.deepEqual(snapshotBefore(at(4), listed), { name: 'ours-2', keyCount: 2 });
        assert.equal(snapshotBefore(at(1), listed), undefined);
      }),
      SEEDED,
    );
  });
});
