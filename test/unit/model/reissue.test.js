import assert from 'node:assert/strict';
import fc from 'fast-check';
import { reissuePlan } from '../../../src/model/plans/reissue.js';
import { checkReissue, checkSameStarts, orderReissue } from '../../../src/model/certificates/reissue.js';
import { codes, member, NOW, SEEDED, situation } from '../../support/situations.js';

const at = (days) => new Date(NOW + days * 86_400_000).toISOString();
const lasting = (file, days) => ({ file, notBefore: at(-400), notAfter: at(days) });
const SIGNER = { subject: 'CN=CA', notAfter: at(3000) };
const leaf = (file, days, more) => ({ ...lasting(file, days), host: 'h1', required: true, signer: SIGNER, ...more });

function cluster(states, { leader = 0, settings, ...more } = {}) {
  const options = { size: states.length, settings: { flags: {}, clientUrls: [], ...settings } };
  return situation(
    states.map((state, index) =>
      member(index + 1, state, { ...options, status: { isLeader: index === leader }, ...more }),
    ),
  );
}

const refusals = (seen, leaves) => codes(checkReissue(seen, orderReissue(seen), leaves));

describe("renewing a standalone etcd's certificates", () => {
  it('reaches every member once, the leader last, and starts only stopped members that have data', () => {
    const anyStates = fc.array(fc.constantFrom('serving', 'no-quorum', 'stopped', 'empty'), {
      minLength: 1,
      maxLength: 7,
    });
    const property = fc.property(anyStates, fc.nat(6), (states, leader) => {
      const { together, inTurn, starting, awaited, obstacle } = orderReissue(cluster(states, { leader }));
      const hostsIn = (...wanted) => states.flatMap((state, index) => (wanted.includes(state) ? `h${index + 1}` : []));
      assert.deepEqual(together, hostsIn('no-quorum', 'stopped', 'empty'));
      assert.deepEqual(inTurn.toSorted(), hostsIn('serving'));
      if (states[leader] === 'serving') assert.equal(inTurn.at(-1), `h${leader + 1}`);
      const withData = hostsIn('serving', 'no-quorum', 'stopped');
      assert.equal(!obstacle, inTurn.length > 0 || withData.length > states.length / 2);
      assert.deepEqual([starting, awaited], obstacle ? [[], []] : [hostsIn('stopped'), withData]);
    });
    fc.assert(property, SEEDED);
  });

  it('starts no member that the plan did not name', () => {
    const [whole, short] = ['serving', 'stopped'].map((last) => orderReissue(cluster(['serving', 'serving', last])));
    assert.deepEqual(codes(checkSameStarts(whole, short)), ['PLAN_STALE']);
    assert.deepEqual(checkSameStarts(short, whole), []);
  });

  it('passes over a certificate from elsewhere, unless it has ended or is the only kind', () => {
    const seen = cluster(['serving']);
    const foreign = (days, more) => leaf('server.crt', days, { signer: undefined, ...more });
    assert.deepEqual(refusals(seen, [leaf('peer.crt', -1), foreign(5)]), []);
    assert.deepEqual(refusals(seen, [leaf('peer.crt', 5), foreign(-1, { required: false })]), []);
    assert.deepEqual(refusals(seen, [leaf('peer.crt', 5), foreign(-1)]), ['CA_KEY_MISSING']);
    assert.deepEqual(refusals(seen, [leaf('client.crt', 5, { required: false }), foreign(5)]), ['CA_KEY_MISSING']);
  });

  it('warns of a CA that ends within a year, and refuses one that has ended, with its key or without', () => {
    const trusting = (days) =>
      cluster(['serving'], { certificates: [lasting('ca.crt', days), lasting('peer.crt', -1)] });
    const leaves = [leaf('peer.crt', -1)];
    const warnings = (seen) => reissuePlan(seen, orderReissue(seen), leaves).warnings.join();
    assert.doesNotMatch(warnings(trusting(400)), /The CA/);
    assert.match(warnings(trusting(20)), /The CA ca\.crt ends in 20 days/);
    assert.deepEqual(refusals(trusting(20), leaves), []);
    assert.deepEqual(refusals(trusting(-1), leaves), ['CA_EXPIRED']);
    assert.deepEqual(refusals(trusting(-1), [leaf('peer.crt', -1, { signer: undefined })]), ['CA_EXPIRED']);
  });

  it('refuses a host for which new certificates would not be valid yet', () => {
    const seen = cluster(['serving'], { facts: { clock: NOW - 2 * 3_600_000 } });
    assert.deepEqual(refusals(seen, [leaf('peer.crt', 5)]), ['CERTIFICATE_NOT_YET_VALID']);
  });

  it('minds force-new-cluster only on a member that it would start', () => {
    const forcing = (state) =>
      refusals(cluster([state], { settings: { forcesNewCluster: true, sources: [] } }), [leaf('peer.crt', 5)]);
    assert.deepEqual([forcing('serving'), forcing('stopped')], [[], ['FORCE_NEW_CLUSTER_ON']]);
  });
});
