import assert from 'node:assert/strict';
import fc from 'fast-check';
import { renewalPlan } from '../../../src/model/plans/renewal.js';
import { checkRenewal, checkSameRenewal, orderRenewal } from '../../../src/model/certificates/renewal.js';
import { codes, member, NOW, recordOf, SEEDED, situation } from '../../support/situations.js';

const KUBEADM = { programName: 'kubeadm', issuesAtStart: false };
const kubernetes = { settings: { api: {} }, facts: { unitRunning: true, clock: NOW }, certificates: [] };
const at = (days) => new Date(NOW + days * 86_400_000).toISOString();

/** A server in the state `absent` is left out with --without. */
function cluster(states, { leader = 0, record } = {}) {
  const all = states.map((state, index) =>
    member(index + 1, state, { size: states.length, kubernetes, status: { isLeader: index === leader } }),
  );
  const without = all.filter((_, index) => states[index] === 'absent').map(({ host }) => host);
  return situation(
    all.filter(({ host }) => !without.includes(host)),
    { without, record },
  );
}

const anyStates = fc
  .array(fc.constantFrom('serving', 'serving', 'no-quorum', 'stopped', 'empty', 'absent'), {
    minLength: 1,
    maxLength: 7,
  })
  .filter((states) => states.some((state) => state !== 'absent'));
const forAnyCluster = (check) =>
  fc.assert(
    fc.property(anyStates, fc.nat(6), (states, leader) => {
      const seen = cluster(states, { leader });
      const hostsIn = (...wanted) => states.flatMap((state, index) => (wanted.includes(state) ? `h${index + 1}` : []));
      check({ states, seen, hostsIn, renewal: orderRenewal(seen) });
    }),
    SEEDED,
  );

const onDisk = (host, certificates = [], rest) => ({
  host,
  clock: NOW,
  certificates,
  problems: [],
  program: '/usr/bin/kubeadm',
  missingKeys: [],
  ...rest,
});
const certificate = (file, days, rest) => ({ file, kind: 'leaf', notBefore: at(-400), notAfter: at(days), ...rest });
const warningsOf = (seen, found = []) =>
  renewalPlan(seen, orderRenewal(seen), { seen: found, withinMs: 0, workers: { chosen: [], unseen: [] } }).warnings;

describe('the order of a renewal', () => {
  it('takes a healthy cluster one server at a time, with the leader last and no outage', () => {
    const { waves, outage } = orderRenewal(cluster(['serving', 'serving', 'serving']));
    assert.deepEqual([waves, outage], [[['h2'], ['h3'], ['h1']], undefined]);
  });

  it('brings a stopped member back before it stops another', () => {
    const { waves, outage } = orderRenewal(cluster(['serving', 'serving', 'stopped']));
    assert.deepEqual([waves, outage], [[['h3'], ['h2'], ['h1']], undefined]);
  });

  it('stops no member unless those left keep quorum, or the plan announces the outage', () => {
    forAnyCluster(({ states, seen, hostsIn, renewal }) => {
      const healthy = new Set(hostsIn('serving'));
      const keepsQuorum = renewal.waves.map((wave) => {
        const staying = [...healthy].filter((host) => !wave.includes(host)).length;
        for (const host of wave) healthy.add(host);
        return 2 * staying > states.length;
      });
      assert.equal(renewal.outage === 'etcd', keepsQuorum.includes(false));
      assert.equal(
        warningsOf(seen).some((warning) => /\bdown\b/.test(warning)),
        keepsQuorum.includes(false),
      );
    });
  });

  it('starts all members together when no quorum serves', () => {
    forAnyCluster(({ states, hostsIn, renewal }) => {
      if (states.includes('serving')) return;
      const withData = hostsIn('no-quorum', 'stopped');
      assert.deepEqual(renewal.waves, 2 * withData.length > states.length ? [withData] : []);
      assert.equal(renewal.obstacle?.code, renewal.waves.length > 0 ? undefined : 'TOO_FEW_MEMBERS');
    });
  });

  it('renews every server once, and holds down exactly those with no data', () => {
    forAnyCluster(({ seen, hostsIn, renewal: { waves, filesOnly, keptDown } }) => {
      assert.deepEqual(
        [...waves.flat(), ...filesOnly, ...keptDown].sort(),
        seen.members.map(({ host }) => host),
      );
      assert.deepEqual(keptDown, hostsIn('empty'));
    });
  });

  it('holds down a member that a restore left out', () => {
    const record = recordOf([], { leftOut: ['192.0.2.3'] });
    assert.deepEqual(orderRenewal(cluster(['stopped', 'stopped', 'stopped'], { record })).keptDown, ['h3']);
  });

  it('leaves an external etcd running, and announces the outage of a lone API server', () => {
    const etcd = situation([1, 2, 3].map((n) => member(n, 'serving')));
    const withApis = (...hosts) => orderRenewal({ ...etcd, apiOnly: hosts.map((host) => ({ host, kubernetes })) });
    assert.deepEqual([withApis('a', 'b').waves, withApis('a', 'b').outage], [[['a'], ['b']], undefined]);
    assert.equal(withApis('a').outage, 'api');
  });

  it('renews an API server whose certificate has expired before one that still serves', () => {
    const expired = { ...kubernetes, certificates: [certificate('/apiserver.crt', -1)] };
    const apiOnly = [
      { host: 'a', kubernetes },
      { host: 'b', kubernetes: expired },
    ];
    assert.deepEqual(orderRenewal({ ...situation([member(1, 'serving', { size: 1 })]), apiOnly }).waves, [
      ['b'],
      ['a'],
    ]);
  });

  it('goes stale when a server fails, and not when the leader changes', () => {
    const healthy = ['serving', 'serving', 'serving'];
    const compare = (now) => codes(checkSameRenewal(orderRenewal(cluster(healthy)), orderRenewal(now)));
    assert.deepEqual(compare(cluster(healthy, { leader: 2 })), []);
    assert.deepEqual(compare(cluster(['serving', 'serving', 'empty'])), ['PLAN_STALE']);
  });
});

describe('the checks of a renewal', () => {
  const check = (seen, found, how = KUBEADM) => codes(checkRenewal(seen, orderRenewal(seen), [found], how));
  const needing = (needed) => situation([member(1, 'stopped', { size: 1, kubernetes, certificates: [needed] })]);

  it('accept an expired certificate that is renewed, and refuse a needed one that is not', () => {
    const expired = certificate('/peer.crt', -1);
    assert.deepEqual(check(needing(expired), onDisk('h1', [{ ...expired, renewable: true }])), []);
    assert.deepEqual(check(needing(expired), onDisk('h1', [expired])), ['CERTIFICATE_EXPIRED']);
  });

  it('only mention an expired file that nothing uses', () => {
    const found = onDisk('h1', [certificate('/old.crt', -1), certificate('/old-ca.crt', -1, { kind: 'authority' })]);
    assert.deepEqual(check(cluster(['stopped']), found), []);
    assert.ok(warningsOf(cluster(['stopped']), [found]).includes('These are not renewed: /old.crt.'));
  });

  it('refuse an expired CA, an external CA and a missing program', () => {
    const authority = certificate('/ca.crt', -1, { kind: 'authority', signs: true });
    const found = onDisk('h1', [authority], { missingKeys: ['/ca.key'], program: undefined });
    assert.deepEqual(check(cluster(['stopped']), found), ['CA_EXPIRED', 'CA_EXTERNAL', 'UTILITY_MISSING']);
  });

  it('refuse a cluster that cannot start only where certificates are issued at a start', () => {
    assert.deepEqual(check(cluster(['empty']), onDisk('h1')), []);
    const k3s = { programName: 'k3s', issuesAtStart: true };
    assert.deepEqual(check(cluster(['empty']), onDisk('h1'), k3s), ['TOO_FEW_MEMBERS']);
  });
});
