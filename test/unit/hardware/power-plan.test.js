import fc from 'fast-check';
import assert from 'node:assert/strict';
import { clustersOn, impactOf, sameMachines } from '../../../src/model/hardware/power-plan.ts';
import { resource, withRole } from '../../lab/lab.js';

const host = (name, role, spec) => resource('Host', { name, labels: { role } }, { address: name, ...spec });
const etcd = (name, role, spec) => resource('EtcdCluster', { name }, { hostSelector: withRole(role), ...spec });
const peerUrls = (name) => [`http://${name}:2380`];

/** Each state is `healthy`, `down`, `learner`, or `unseen` for a host that does not answer. */
function situation(states) {
  const names = states.map((_, index) => `m${index}`);
  const listed = names.map((name, index) => ({
    id: name,
    name,
    peerUrls: peerUrls(name),
    isLearner: states[index] === 'learner',
  }));
  const members = names.flatMap((name, index) => {
    const status = { memberId: name, clusterId: '1', revision: '1', hasQuorum: true, members: listed };
    const member = { host: name, address: name, settings: { name, peerUrls: peerUrls(name) }, facts: {} };
    return states[index] === 'unseen' ? [] : { ...member, ...(states[index] === 'healthy' && { status }) };
  });
  const [target] = clustersOn(names, [...names.map((name) => host(name, 'etcd')), etcd('main', 'etcd')]);
  return { names, target, survey: { members, apiOnly: [], failures: [] } };
}

describe('cutting the power of members', () => {
  it('is an outage unless the healthy voters that are left are a majority of all', () => {
    const member = fc.tuple(
      fc.constantFrom('healthy', 'healthy', 'healthy', 'down', 'unseen', 'learner'),
      fc.boolean(),
    );
    const holds = (members) => {
      const { names, target, survey } = situation(members.map(([state]) => state));
      const cut = names.filter((_, index) => members[index][1]);
      const left = members.filter(([state, isCut]) => state === 'healthy' && !isCut).length;
      const voters = members.filter(([state]) => state !== 'learner').length;
      assert.equal(impactOf(target, survey, cut)?.outage, cut.length === 0 ? undefined : 2 * left <= voters);
    };
    fc.assert(fc.property(fc.array(member, { minLength: 1, maxLength: 7 }), holds), { seed: 6, numRuns: 500 });
  });

  it('counts voters that the file leaves out', () => {
    const { target, survey } = situation(['healthy', 'healthy', 'healthy', 'unseen', 'unseen']);
    assert.deepEqual(impactOf({ ...target, hosts: target.hosts.slice(0, 3) }, survey, ['m0']), {
      cluster: 'main',
      hosts: ['m0'],
      outage: true,
      reason: 'm3 is unknown; m4 is unknown; 2 of 5 voters stay healthy, and quorum is 3',
    });
  });

  it('is no outage of a cluster that is yet to be built, if every host says so', () => {
    const [target] = clustersOn(
      ['a'],
      [host('a', 'etcd'), host('b', 'etcd'), etcd('main', 'etcd', { version: '3.5.16' })],
    );
    const outageWhen = (code) => {
      const failures = [
        { host: 'a', code: 'ETCD_NOT_FOUND' },
        { host: 'b', code },
      ];
      return impactOf(target, { members: [], apiOnly: [], failures }, ['a']).outage;
    };
    assert.deepEqual([outageWhen('ETCD_NOT_FOUND'), outageWhen('SSH_UNREACHABLE')], [false, true]);
  });

  it('is an outage for the last API server, and none for a worker', () => {
    const spec = {
      distribution: 'kubeadm',
      controlPlane: { hostSelector: withRole('api') },
      workers: [{ name: 'w', hostSelector: withRole('worker') }],
    };
    const hosts = [host('a', 'api'), host('b', 'api'), host('w', 'worker')];
    const [target] = clustersOn(['w'], [...hosts, resource('Cluster', { name: 'main' }, spec)]);
    const apiOnly = ['a', 'b'].map((name) => ({ host: name, kubernetes: { settings: { api: {} } } }));
    const outageOf = (names) => impactOf(target, { members: [], apiOnly, failures: [] }, names).outage;
    assert.deepEqual([['w'], ['a'], ['a', 'b']].map(outageOf), [false, false, true]);
  });

  it('concerns every cluster on the machine, under whichever name', () => {
    const documents = [
      host('a', 'one', { bmc: { url: 'ipmi://10.9.0.1:623' } }),
      host('by-address', 'two', { address: 'a' }),
      host('by-bmc', 'three', { bmc: { url: 'https://10.9.0.1/' } }),
      host('other', 'four', { bmc: { url: 'ipmi://10.9.0.1:624' } }),
      ...['one', 'two', 'three', 'four'].map((name) => etcd(name, name)),
    ];
    const clusters = clustersOn(sameMachines([documents[0]], documents), documents);
    assert.deepEqual(
      clusters.map(({ name }) => name),
      ['one', 'two', 'three'],
    );
  });
});
