import assert from 'node:assert/strict';
import fc from 'fast-check';
import { checkBlank } from '../../../src/model/checks/blank.js';
import { chooseChange } from '../../../src/model/checks/member-change.js';
import { chooseMembersToStart } from '../../../src/model/checks/start.js';
import { diagnose } from '../../../src/model/diagnosis.js';
import { departureNotes, memberPlan } from '../../../src/model/plans/replace.js';
import { orderRenewal } from '../../../src/model/certificates/renewal.js';
import { codes, entry, member, peer, recordOf, SEEDED, situation, upTo } from '../../support/situations.js';

const TRAITS = { check: () => [], joinsByItself: false };
const NOTHING = { apiProblems: [], upstreams: [] };
const ROLE = { 'node-role.kubernetes.io/etcd': 'true' };

const seat = (n, rest) => ({ ...peer(n), id: String(n), isLearner: false, ...rest });
const withNodes = (...nodes) => ({ ...NOTHING, api: { host: 'h1', nodes } });
const choose = (seen, request, around = NOTHING) => chooseChange(seen, around, request, TRAITS);

function refusal(...args) {
  try {
    choose(...args);
  } catch (error) {
    return codes(error.findings ?? assert.fail(error));
  }
  return [];
}

/** h1 and h2 serve, and list these seats beside their own. */
function twoServing(seats, { without = ['h3'], more = [], record } = {}) {
  const status = { members: [seat(1), seat(2), ...seats] };
  return situation([...upTo(2).map((n) => member(n, 'serving', { status })), ...more], { without, record });
}

describe('removing a server', () => {
  it('is allowed exactly when a quorum can agree to it and a quorum is left', () => {
    const states = fc.array(fc.constantFrom('serving', 'stopped', 'dead'), { minLength: 1, maxLength: 7 });
    fc.assert(
      fc.property(states, (all) => {
        const size = all.length;
        const members = all.flatMap((state, index) => (state === 'dead' ? [] : member(index + 1, state, { size })));
        const without = upTo(size).flatMap((n) => (all[n - 1] === 'dead' ? `h${n}` : []));
        const serving = (list) => list.filter((state) => state === 'serving').length;
        const isSafe = 2 * serving(all) > size && 2 * serving(all.slice(1)) > size - 1;
        assert.equal(refusal(situation(members, { without }), { leave: 'h1' }).length === 0, isSafe);
      }),
      SEEDED,
    );
  });

  const elsewhere = ['https://198.51.100.9:2380'];
  for (const [title, listed, name, around] of [
    ['its address', seat(3), 'h3'],
    ['its name', seat(3, { name: 'h3', peerUrls: elsewhere }), 'h3'],
    ['the name that RKE2 gives it', seat(3, { name: 'h3-0a1b2c3d', peerUrls: elsewhere }), 'h3'],
    ['its address, before it has a name', seat(3, { name: '', isLearner: true }), 'h3'],
    ['its id, when it is on no Host', seat(255, { peerUrls: elsewhere }), 'ff'],
    [
      'the Node that has its address',
      seat(3, { name: 'rack-b-0a1b2c3d', peerUrls: elsewhere }),
      'h3',
      withNodes({ name: 'rack-b', addresses: ['192.0.2.3'], labels: ROLE }),
    ],
  ]) {
    it(`finds a dead server's seat by ${title}`, () => {
      assert.deepEqual(choose(twoServing([listed]), { leave: name }, around).departure.seat, listed);
    });
  }

  it('never guesses between two seats, nor takes one that only might be meant', () => {
    const namesake = seat(4, { name: 'h3', peerUrls: elsewhere });
    assert.deepEqual(refusal(twoServing([seat(3), namesake]), { leave: 'h3' }), ['MEMBER_AMBIGUOUS']);
    assert.deepEqual(refusal(twoServing([seat(9)]), { leave: 'h3' }), ['MEMBER_AMBIGUOUS']);
    const twoAbsent = twoServing([seat(4, { name: 'h3' })], { without: ['h3', 'h4'] });
    assert.deepEqual(refusal(twoAbsent, { leave: 'h3' }), ['MEMBER_AMBIGUOUS']);
  });

  it('never takes the seat of a member that serves for that of another name', () => {
    for (const name of ['m2', '2', '192.0.2.2']) {
      assert.deepEqual(refusal(twoServing([seat(3)]), { leave: name }), ['HOST_UNKNOWN']);
    }
  });

  it("deletes the Node of a server with no etcd, and never a worker's at the same address", () => {
    const node = { name: 'other', addresses: ['192.0.2.3'] };
    const departureWith = (labels) => choose(twoServing([]), { leave: 'h3' }, withNodes({ ...node, labels })).departure;
    assert.equal(departureWith(ROLE).node, 'other');
    assert.equal(departureWith({}), undefined);
  });

  it('has nothing to do the second time, even once the Host is out of the file', () => {
    const record = recordOf([entry('remove-1', 'done', { removed: 'h3' })]);
    assert.equal(choose(twoServing([], { without: [], record }), { leave: 'h3' }).departure, undefined);
    assert.deepEqual(refusal(twoServing([], { without: [], record }), { leave: 'h33' }), ['HOST_UNKNOWN']);
  });

  it('does not call a server gone while no API can say that its Node is', () => {
    const around = { ...NOTHING, apiProblems: [{ code: 'API_DOWN' }] };
    assert.deepEqual(refusal(twoServing([]), { leave: 'h3' }, around), ['API_DOWN']);
    assert.deepEqual(refusal(twoServing([seat(3)]), { leave: 'h3' }, around), []);
  });

  it('warns of old data, and of the servers that point at it', () => {
    const seen = twoServing([seat(3)]);
    const upstreams = upTo(2).map((n) => ({ host: `h${n}`, setting: 'the server URL', address: `192.0.2.${n + 1}` }));
    const notes = departureNotes(seen, { ...NOTHING, upstreams }, choose(seen, { leave: 'h3' }).departure);
    assert.match(
      notes.join('\n'),
      /^h3 still holds its old data.*\nOn h2, the server URL points at h3.*\nTake the Host h3/,
    );
  });

  it('is what status advises for a host out of reach, until it has been done', () => {
    const advice = (seen) => diagnose(seen, [{ code: 'HOST_UNREACHABLE', host: 'h3' }], { revision: '1' }).advice[0];
    assert.match(advice(twoServing([seat(3)])), /member remove h3/);
    const record = recordOf([entry('remove-1', 'done', { removed: 'h3' })]);
    assert.match(advice(twoServing([], { record })), /Take it out of the file/);
  });
});

describe('joining a server', () => {
  const REQUEST = { leave: 'h3', join: 'h4' };
  const withSpare = (spare, seats = [seat(3)]) => twoServing(seats, { more: [spare] });

  it('is refused beside a dead member, unless that one leaves first', () => {
    assert.deepEqual(refusal(withSpare(member(4, 'empty')), { join: 'h4' }), ['CLUSTER_NOT_WHOLE']);
    const { cluster, arrival } = choose(withSpare(member(4, 'empty')), REQUEST);
    assert.deepEqual([cluster.listed, arrival.server.host], [[seat(1), seat(2)], 'h4']);
  });

  it('is refused under an alarm, though a server may still leave', () => {
    for (const alarm of ['NOSPACE', 'CORRUPT']) {
      const seen = withSpare(member(4, 'empty'));
      seen.members[0].status.alarms = [alarm];
      assert.deepEqual([refusal(seen, REQUEST), refusal(seen, { leave: 'h3' })], [[`ALARM_${alarm}`], []]);
    }
  });

  it('refuses a host that is in this cluster or in another, and has nothing to do the second time', () => {
    const serving = member(4, 'serving');
    assert.deepEqual(refusal(withSpare(serving, [seat(3), seat(4)]), REQUEST), ['ALREADY_MEMBER']);
    assert.deepEqual(refusal(withSpare(member(4, 'serving', { status: { clusterId: '5' } })), REQUEST), [
      'HOST_IN_USE',
    ]);
    assert.equal(choose(withSpare(serving, [seat(4)]), REQUEST).arrival, undefined);
  });

  const recipe = { endpoint: { host: 'api.test', port: '6443' }, version: '1.33.4', dataDir: '/var/lib/etcd' };
  const blank = { host: 'h4', nodeName: 'h4', sponsor: 'h1', recipe, halfJoined: false, problems: [] };

  it('refuses a blank host that would join through the server that leaves, or under the name of a worker', () => {
    const seen = twoServing([seat(3)], { without: ['h3', 'h4'] });
    const throughLeaver = { ...blank, recipe: { ...recipe, endpoint: { host: '192.0.2.3' } } };
    const worker = { name: 'h4', addresses: [], labels: {} };
    assert.deepEqual(refusal(seen, REQUEST, { ...withNodes(), blank }), []);
    assert.deepEqual(refusal(seen, REQUEST, { ...withNodes(), blank: throughLeaver }), ['ENDPOINT_DOWN']);
    assert.deepEqual(refusal(seen, REQUEST, { ...withNodes(worker), blank }), ['NODE_NAME_TAKEN']);
  });

  const clean = { versions: { kubeadm: '1.33.0' }, traces: [], notOnSponsor: [], differing: [], missing: [] };
  for (const [title, host, evidence, expected] of [
    ['another patch version', {}, {}, []],
    ['another minor version', {}, { versions: { kubeadm: '1.34.0' } }, ['VERSION_MISMATCH']],
    ['no kubeadm', {}, { versions: { kubeadm: '' } }, ['UTILITY_MISSING']],
    ["a cluster's files", {}, { traces: ['kubelet.conf'] }, ['HOST_IN_USE']],
    ['the files of its own unfinished join', { halfJoined: true }, { traces: ['kubelet.conf'] }, []],
    ['an unfinished join to another cluster', { halfJoined: true }, { differing: ['ca.crt'] }, ['HOST_IN_USE']],
    ['no audit policy', {}, { missing: ['audit.yaml'] }, ['JOIN_IMPOSSIBLE']],
    ['a sponsor that has no key', {}, { notOnSponsor: ['ca.key'] }, ['JOIN_IMPOSSIBLE']],
    ['no way to decrypt Secrets', { recipe: { ...blank.recipe, dropsEncryption: true } }, {}, ['MANIFEST_EDITED']],
    ['no endpoint to join', { recipe: { version: '1.33.4' } }, {}, ['JOIN_IMPOSSIBLE']],
  ]) {
    it(`${expected.length > 0 ? 'refuses' : 'accepts'} a blank host with ${title}`, () => {
      assert.deepEqual(codes(checkBlank({ ...blank, ...host }, { ...clean, ...evidence })), expected);
    });
  }
});

describe('a change of Kubernetes servers', () => {
  const runs = (nodeName, facts) => ({
    settings: { nodeName, api: {} },
    facts: { unitRunning: true, caSha256: 'ours', ...facts },
    certificates: [],
  });
  const node = (name, labels = ROLE) => ({ name, addresses: [], labels });
  function cluster(more, { seats = [], apiOnly = [], record } = {}) {
    const seen = twoServing(seats, { without: [], more, record });
    seen.members[0].kubernetes = runs('n1');
    seen.target.hosts.push(...apiOnly.map(({ host, address }) => ({ metadata: { name: host }, spec: { address } })));
    return { ...seen, apiOnly };
  }
  const refusalOnRke2 = (seen, request, around) => {
    try {
      return chooseChange(seen, around, request, { ...TRAITS, joinsByItself: true }) && [];
    } catch (error) {
      return codes(error.findings);
    }
  };

  it('never resets a stranger that belongs to another cluster, and still mends a member that has lost its way', () => {
    const elsewhere = member(4, 'serving', { status: { clusterId: '5' } });
    const stopped = member(4, 'stopped', { kubernetes: runs('n4', { unitRunning: false, caSha256: 'theirs' }) });
    for (const host of [elsewhere, stopped]) {
      assert.deepEqual(refusalOnRke2(cluster([host]), { join: 'h4' }, withNodes()), ['HOST_IN_USE']);
      assert.deepEqual(refusalOnRke2(cluster([host], { seats: [seat(4)] }), { join: 'h4' }, withNodes()), []);
    }
  });

  it("never lets a new server take a worker's Node", () => {
    const seen = cluster([member(4, 'empty', { kubernetes: runs('agent', { unitRunning: false }) })]);
    assert.deepEqual(refusalOnRke2(seen, { join: 'h4' }, withNodes(node('agent', {}))), ['NODE_NAME_TAKEN']);
  });

  it("does not delete a stopped Host's Node under another name, and leave its seat", () => {
    const seen = cluster([member(3, 'stopped', { kubernetes: runs('n3', { unitRunning: false }) })], {
      seats: [seat(3)],
    });
    assert.deepEqual(refusal(seen, { leave: 'n3' }, withNodes(node('n3'))), ['MEMBER_AMBIGUOUS']);
  });

  it('does not delete the Node that a replacement has taken over', () => {
    const [old, fresh] = [false, true].map((unitRunning, index) => ({
      host: `api${index}`,
      address: `192.0.2.2${index}`,
      kubernetes: runs('api', { unitRunning }),
    }));
    const { departure } = choose(cluster([], { apiOnly: [old, fresh] }), { leave: 'api0' }, withNodes(node('api')));
    assert.equal(departure.node, undefined);
  });

  it('announces the outage when it restarts the only API server', () => {
    const seen = cluster([member(3, 'serving')], { seats: [seat(3)] });
    const wording = { stop: () => [], join: () => [], warnings: [] };
    const outageOf = (join) =>
      memberPlan(seen, NOTHING, choose(seen, { join }), wording).facts.find(({ label }) => label === 'Outage').value;
    assert.deepEqual(['h1', 'h2'].map(outageOf), ['the whole API, since it is served only by h1', 'none']);
  });

  it('leaves a removed API server down through a start and a renewal', () => {
    const apiOnly = [
      { host: 'api', address: '192.0.2.20', kubernetes: runs('api', { unitRunning: false, held: true }) },
    ];
    const record = recordOf([entry('remove-1', 'done', { removed: 'api' })], { leftOut: ['192.0.2.20'] });
    const seen = cluster([], { apiOnly, record });
    assert.deepEqual([chooseMembersToStart(seen).apiOnly, orderRenewal(seen).keptDown], [[], ['api']]);
  });
});
