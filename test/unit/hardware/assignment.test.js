import assert from 'node:assert/strict';
import fc from 'fast-check';
import { assignHosts } from '../../../src/model/hardware/assignment.js';
import { etcdCensus, kubernetesCensus } from '../../../src/model/hardware/census.js';
import { briefly, clusterWith, factsOf, hostNamed } from '../../support/hardware.js';
import { SEEDED } from '../../support/situations.js';

const HOSTS = ['a', 'b', 'c', 'd', 'e', 'f'];

/** By trying every choice: how many of the places can be filled. */
function mostFilled(demands, [host, ...rest] = HOSTS) {
  if (host === undefined) return 0;
  const given = demands
    .filter(({ count, eligible }) => count > 0 && eligible.includes(host))
    .map(
      (to) =>
        1 +
        mostFilled(
          demands.map((one) => (one === to ? { ...one, count: one.count - 1 } : one)),
          rest,
        ),
    );
  return Math.max(mostFilled(demands, rest), ...given);
}

describe('sharing hosts out', () => {
  it('fills as many places as any choice could, earlier groups first, and explains each that it cannot', () => {
    const demand = fc.record({ count: fc.nat(3), eligible: fc.shuffledSubarray(HOSTS) });
    const racks = fc.array(fc.constantFrom('x', 'y', 'z'), { minLength: 6, maxLength: 6 });
    const property = fc.property(fc.array(demand, { maxLength: 4 }), racks, (drawn, domains) => {
      const demands = drawn.map((one, index) => ({ ...one, group: `g${index}` }));
      const { hosts, shortages } = assignHosts(demands, (host) => domains[HOSTS.indexOf(host)]);
      const all = [...hosts.values()].flat();
      assert.equal(new Set(all).size, all.length);
      let filled = 0;
      demands.forEach(({ group, count, eligible }, index) => {
        const given = hosts.get(group);
        assert.ok(given.length <= count && given.every((host) => eligible.includes(host)));
        assert.equal((filled += given.length), mostFilled(demands.slice(0, index + 1)));
      });
      assert.ok(shortages.every(({ needed, found }) => needed > found));
      const lacking = shortages.reduce((sum, { needed, found }) => sum + needed - found, 0);
      assert.equal(lacking, demands.reduce((sum, { count }) => sum + count, 0) - filled);
    });
    fc.assert(property, { ...SEEDED, numRuns: 500 });
  });
});

describe('counting the hosts of a cluster', () => {
  const node = (changes) => ({ authority: 'ours', hasApiServer: false, version: '1.33.4', ...changes });
  const SERVER = node({ hasApiServer: true, server: 'https://10.0.0.200:6443' });
  const group = (name, fields) => ({ name, hostSelector: { matchLabels: {} }, ...fields });

  /** `nodes` has what each host is now: a node, null when it is blank, or 'down'. */
  function census(nodes, spec) {
    const hosts = nodes.map((_, index) => hostNamed(`h${index + 1}`, {}, { fast: `${index === 0}` }));
    const facts = hosts.flatMap((host, index) =>
      nodes[index] === 'down' ? [] : factsOf(host, { node: nodes[index] ?? undefined }),
    );
    const cluster = clusterWith({ controlPlane: { replicas: 1 }, ...spec });
    return kubernetesCensus(cluster, hosts, new Map(facts.map((one) => [one.host, one])));
  }
  const said = ({ findings }) => findings.map(({ severity, expected, found }) => `${severity}: ${expected}; ${found}`);

  it('adds up groups that share a selector', () => {
    const workers = [group('a', { replicas: 3 }), group('b', { replicas: 2 })];
    assert.deepEqual(said(census(Array(6).fill(null), { workers })), []);
    assert.deepEqual(said(census(Array(5).fill(null), { workers })), [
      'error: 6 free hosts for the control plane and workers a and workers b; 5',
    ]);
  });

  it('leaves a host to the group that has no other', () => {
    const workers = [group('fast', { replicas: 1, hostSelector: { matchLabels: { fast: 'true' } } })];
    const { placed, findings, creates } = census([null, null], { workers });
    assert.deepEqual([placed.map(({ role }) => role), findings, creates], [['worker', 'controlPlane'], [], true]);
  });

  it('asks only for the difference in a scale-up', () => {
    const taken = census([SERVER, node(), null], { workers: [group('a', { replicas: 3 })] });
    assert.deepEqual([said(taken), taken.creates], [['error: 2 free hosts for workers a; 1'], false]);
    assert.deepEqual(
      taken.placed.map(({ stays }) => stays),
      [true, true, false],
    );
  });

  it('needs the surge for an upgrade, and otherwise only warns of it', () => {
    const workers = [group('a', { replicas: 2, maxSurge: 1 })];
    const nodes = [SERVER, node(), node()];
    assert.deepEqual(said(census(nodes, { workers, version: '1.34.3' })), [
      'error: 1 free host for workers a, with maxSurge; 0',
    ]);
    assert.deepEqual(briefly(census(nodes, { workers }).findings), ['warning TOO_FEW_HOSTS']);
    assert.deepEqual(said(census([...nodes, null], { workers, version: '1.34.3' })), []);
  });

  it("does not count another cluster's node", () => {
    const { findings } = census([SERVER, node({ authority: 'theirs' })], { workers: [group('a', { replicas: 1 })] });
    assert.deepEqual(briefly(findings), ['h2 error HOST_OCCUPIED', 'error TOO_FEW_HOSTS']);
  });

  it('takes no cluster for new, and no node for foreign, while its control plane is down', () => {
    const { findings, creates } = census(['down', node()], { workers: [group('a', { replicas: 1 })] });
    assert.deepEqual([findings, creates], [[], false]);
  });

  it('warns when the control plane is known by another address', () => {
    assert.deepEqual(briefly(census([{ ...SERVER, server: 'https://10.9.9.9:6443' }]).findings), [
      'h1 warning ENDPOINT_DIFFERS',
    ]);
  });

  it('refuses a selector that matches nothing', () => {
    assert.deepEqual(said(census([], { controlPlane: {} })), ['error: 1 free host for the control plane; 0']);
  });

  it("does not count another etcd's host", () => {
    const cluster = { metadata: { name: 'events' }, spec: { version: '3.5.16', replicas: 3 } };
    const survey = { members: [], spares: [{ host: 'h2', state: 'foreign' }] };
    const { findings } = etcdCensus(
      cluster,
      ['h1', 'h2', 'h3'].map((name) => hostNamed(name)),
      survey,
    );
    assert.deepEqual(briefly(findings), ['h2 error FOREIGN_DATA', 'error TOO_FEW_HOSTS']);
  });
});
