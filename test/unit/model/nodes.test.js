import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseAllDocuments } from 'yaml';
import { initConfig, joinConfig } from '../../../src/distributions/kubeadm/build/configs.js';
import { censusOf } from '../../../src/model/kubeadm/census.js';
import { checkEtcd, checkJoiningEtcd, checkKnown } from '../../../src/model/kubeadm/checks.js';
import { dressingOf } from '../../../src/model/kubeadm/dressing.js';
import { joinersOf, leaversOf, operationOf, planNodes } from '../../../src/model/kubeadm/node-plan.js';
import { patchFault } from '../../../src/model/kubeadm/patches.js';
import { checkSkew } from '../../../src/model/kubeadm/skew.js';
import { codes, SEEDED } from '../../support/situations.js';

const USUAL = {
  domain: '',
  isAnnotated: false,
  mayServe: false,
  groups: [],
  isUsable: true,
  isHealthy: true,
  isOutOfDate: false,
};
const cp = (host, presence, more) => ({ ...USUAL, host, presence, mayServe: true, ...more });
const worker = (host, presence, more) => ({ ...USUAL, host, presence, groups: ['g'], ...more });
const wishOf = (replicas, group, more) => ({
  replicas,
  groups: [{ name: 'g', maxSurge: 0, ...group }],
  isStacked: true,
  workersOnly: false,
  ...more,
});
const SERVERS = ['a', 'b', 'c'].map((host) => cp(host, 'server'));
const [OLD, DEAD] = [{ isOutOfDate: true }, { isHealthy: false, isUsable: false }];

describe('the plan for the nodes of a cluster', () => {
  it('leaves a host that only the workers can use to them, where selectors overlap', () => {
    const plan = planNodes([cp('a', 'blank', { groups: ['g'] }), cp('b', 'blank')], wishOf(1, { replicas: 1 }));
    assert.deepEqual([plan.joinServers, plan.groups[0].join, operationOf(plan, false)], [['b'], ['a'], 'create']);
  });

  it('counts groups that share their hosts together', () => {
    const bodies = ['a', 'b', 'c'].map((host) => cp(host, 'blank', { groups: ['g'] }));
    assert.throws(() => planNodes(bodies, wishOf(3, { replicas: 1 })), /TOO_FEW_HOSTS.*need 4 more Hosts, and 3/);
  });

  it('is empty for a cluster that is as wished, whatever spares there are', () => {
    assert.equal(
      operationOf(planNodes([...SERVERS, cp('d', 'blank'), worker('w', 'worker')], wishOf(3, { replicas: 1 })), true),
      'none',
    );
  });

  it('moves old workers through a spare, each freed host being the next', () => {
    const bodies = [...SERVERS, worker('w1', 'worker', OLD), worker('w2', 'worker', OLD), worker('w3', 'blank')];
    assert.deepEqual(planNodes(bodies, wishOf(3, { replicas: 2, maxSurge: 1 })).groups[0].waves, [
      { join: ['w3'], remove: ['w1'] },
      { join: ['w1'], remove: ['w2'] },
    ]);
    assert.throws(() => planNodes(bodies.slice(0, -1), wishOf(3, { replicas: 2, maxSurge: 1 })), /TOO_FEW_HOSTS/);
  });

  it('removes a dead server before another joins, and a living one after', () => {
    const replacing = (state) =>
      planNodes(
        [...SERVERS.slice(0, 2), cp('c', 'server', { isAnnotated: true, ...state }), cp('d', 'blank')],
        wishOf(3),
      );
    assert.deepEqual([replacing(DEAD).bury, replacing(DEAD).joinServers], [['c'], ['d']]);
    assert.deepEqual([replacing({}).bury, replacing({}).removeServers], [[], ['c']]);
  });

  it('changes no server while one that stays is not healthy, but still joins workers', () => {
    const servers = [cp('a', 'server', OLD), cp('b', 'server', OLD), cp('c', 'server', DEAD)];
    assert.throws(() => planNodes(servers, wishOf(3)), /MEMBER_UNHEALTHY on c/);
    assert.deepEqual(joinersOf(planNodes([...servers, worker('w', 'blank')], wishOf(3, {}, { workersOnly: true }))), [
      'w',
    ]);
  });

  it('ends at the wished counts, never joins a host that is in use, and keeps a quorum', () => {
    const often = (usual, rare) => fc.oneof({ weight: 6, arbitrary: fc.constant(usual) }, fc.constant(rare));
    const body = fc.record({
      presence: fc.constantFrom('server', 'worker', 'blank', 'blank', 'leftover'),
      isAnnotated: often(false, true),
      isHealthy: often(true, false),
      isOutOfDate: fc.boolean(),
      domain: fc.constantFrom('1', '2'),
    });
    let planned = 0;
    const property = fc.property(
      fc.array(body, { minLength: 4, maxLength: 12 }),
      fc.constantFrom(1, 3),
      fc.nat(3),
      fc.nat(2),
      (drawn, servers, workers, maxSurge) => {
        const bodies = drawn.map((one, index) => cp(`h${index}`, one.presence, { ...one, groups: ['g'] }));
        const having = (presence) => new Set(bodies.filter((one) => one.presence === presence).map(({ host }) => host));
        let plan;
        try {
          plan = planNodes(bodies, wishOf(servers, { replicas: workers, maxSurge }));
        } catch (error) {
          return void assert.match(error.message, /^(TOO_FEW_HOSTS|NO_QUORUM|MEMBER_UNHEALTHY)/);
        }
        planned++;
        const [inPlane, inGroup] = [having('server'), having('worker')];
        const healthy = bodies.filter(({ presence, isHealthy }) => presence === 'server' && isHealthy).length;
        if (plan.bury.length > 0) assert.ok(2 * healthy > inPlane.size);
        const join = (set, hosts) =>
          hosts.forEach((host) => (assert.ok(!inPlane.has(host) && !inGroup.has(host)), set.add(host)));
        const remove = (set, hosts) => hosts.forEach((host) => assert.ok(set.delete(host)));
        const [group] = plan.groups;
        remove(inPlane, plan.bury);
        join(inPlane, plan.joinServers);
        remove(inPlane, plan.removeServers);
        join(inGroup, group.join);
        for (const wave of group.waves) (join(inGroup, wave.join), remove(inGroup, wave.remove));
        remove(inGroup, group.remove);
        assert.deepEqual([inPlane.size, inGroup.size], [servers, workers]);
        for (const { host, presence } of bodies.filter(({ isAnnotated }) => isAnnotated))
          assert.equal(leaversOf(plan).includes(host), ['server', 'worker'].includes(presence));
      },
    );
    fc.assert(property, { ...SEEDED, numRuns: 1000 });
    assert.ok(planned > 300, `only ${planned} plans were not refused`);
  });
});

describe('what a host is to a cluster', () => {
  const node = { name: 'h', addresses: [], providerId: 'refloat://main/h', isReady: true };
  const presenceOf = (machine, more) => {
    const sighting = {
      host: { metadata: { name: 'h' }, spec: { address: '192.0.2.1' } },
      failures: [],
      machine: machine && { nodeName: 'h', addresses: [], ...machine },
    };
    const [{ presence, node: found }] = censusOf([sighting], {
      cluster: 'main',
      caSha256: 'ours',
      nodes: [],
      seats: [],
      reset: [],
      ...more,
    });
    return found ? `${presence} with a Node` : presence;
  };
  const joined = (caSha256) => ({ traces: ['kubelet.conf'], caSha256 });

  it('goes by its CA and its Node', () => {
    assert.equal(presenceOf({ traces: [] }), 'blank');
    assert.equal(presenceOf(joined('ours'), { nodes: [node] }), 'worker with a Node');
    assert.equal(presenceOf(undefined, { nodes: [node] }), 'worker with a Node');
    assert.equal(presenceOf(joined('ours')), 'leftover');
    const renamed = { name: 'ip-10-0-0-1', addresses: ['10.0.0.1'] };
    assert.equal(
      presenceOf({ ...joined('ours'), addresses: ['10.0.0.1'] }, { nodes: [renamed] }),
      'worker with a Node',
    );
  });

  it("is reset for another cluster's only when it is named, and never takes this cluster's Node with it", () => {
    assert.equal(presenceOf(joined('theirs'), { nodes: [node] }), 'foreign');
    assert.equal(presenceOf(joined('theirs'), { nodes: [node], reset: ['h'] }), 'leftover');
    assert.equal(presenceOf(joined(undefined), { caSha256: undefined }), 'foreign');
  });

  it('does not take the place of a Node that still reports', () => {
    assert.equal(presenceOf({ traces: [] }, { nodes: [node] }), 'foreign with a Node');
    assert.equal(presenceOf({ traces: [] }, { nodes: [{ ...node, isReady: false }] }), 'leftover with a Node');
  });
});

describe('a cluster that may not be what the file means', () => {
  const citizen = (name, presence, seat) => ({
    name,
    presence,
    seat,
    host: { kind: 'Host', metadata: { name }, spec: {} },
    machine: { traces: ['x'] },
  });
  const cluster = { metadata: { name: 'main' }, spec: { controlPlane: { hostSelector: { matchLabels: {} } } } };
  const seats = ['1', '2', '3'].map((id) => ({ id, name: `m${id}`, peerUrls: [] }));
  const plan = { clear: [], bury: [], upgradeServers: ['a'], joinServers: [], removeServers: [], groups: [] };

  it("is not adopted or deleted at another size, on the word of an external etcd's record", () => {
    const scene = { cluster, exists: true, citizens: [citizen('a', 'server'), citizen('b', 'blank')] };
    assert.deepEqual(codes(checkKnown(scene)), ['HOST_IN_OTHER_CLUSTER']);
    assert.deepEqual(codes(checkKnown({ ...scene, record: {} })), []);
    assert.deepEqual(codes(checkKnown({ ...scene, record: {}, external: {} })), ['HOST_IN_OTHER_CLUSTER']);
  });

  it('has no server restarted while etcd has a member that the file has lost', () => {
    const citizens = [citizen('a', 'server', seats[0]), citizen('b', 'server', seats[1])];
    assert.deepEqual(codes(checkEtcd({ citizens, live: { listed: seats } }, plan)), ['MEMBER_NOT_IN_FILE']);
  });

  it('has no host reset whose kubelet runs a member of its external etcd', () => {
    const members = [
      { host: 'a', settings: { sources: ['/etc/kubernetes/manifests/etcd.yaml'], certificateFiles: [] } },
    ];
    assert.deepEqual(codes(checkEtcd({ members, external: cluster }, { ...plan, removeServers: ['a'] })), [
      'HOST_IN_USE',
    ]);
  });
});

describe('version skew', () => {
  const on = (...versions) => versions.map((version) => ({ host: 'h', version }));
  const check = (wanted, more) =>
    codes(checkSkew({ wanted, apiServers: on('1.33.4'), kubelets: [], etcd: [], workersOnly: false, ...more })).join();

  it('allows a patch and one minor version, and no downgrade', () => {
    assert.deepEqual(
      ['1.33.4', '1.33.10', '1.34.3', '1.35.0', '1.33.3'].map((one) => check(one)),
      ['', '', '', 'VERSION_SKIPPED', 'VERSION_DOWNGRADE'],
    );
  });

  it('lets no kubelet fall four behind, or get ahead', () => {
    assert.deepEqual(
      [check('1.34.3', { kubelets: on('1.31.0') }), check('1.34.3', { kubelets: on('1.30.9') })],
      ['', 'VERSION_SKIPPED'],
    );
    assert.equal(check('1.34.3', { workersOnly: true }), 'VERSION_SKIPPED');
  });

  it('keeps kubeadm from moving an early etcd 3.5 to 3.6', () => {
    assert.deepEqual(
      [
        check('1.34.3', { etcd: on('3.5.21') }),
        check('1.34.3', { etcd: on('3.5.26') }),
        check('1.33.9', { etcd: on('3.5.21') }),
      ],
      ['VERSION_TOO_OLD', '', ''],
    );
  });

  it('does so at any later upgrade too, when an earlier one has kept that etcd', () => {
    const kept = { apiServers: on('1.34.3'), etcd: on('3.5.21') };
    assert.deepEqual(
      ['1.34.3', '1.34.4', '1.35.0'].map((wanted) => check(wanted, kept)),
      ['', 'VERSION_TOO_OLD', 'VERSION_TOO_OLD'],
    );
  });

  it('keeps kubeadm 1.37 from moving an early 3.6, or any 3.5, to 3.7', () => {
    assert.deepEqual(
      ['3.5.26', '3.6.8', '3.6.11'].map((etcd) => check('1.37.0', { apiServers: on('1.36.1'), etcd: on(etcd) })),
      ['VERSION_TOO_OLD', 'VERSION_TOO_OLD', ''],
    );
  });

  it("joins no server whose etcd is too new for the others, unless the cluster names etcd's image", () => {
    const scene = {
      cluster: { spec: { version: '1.34.3' } },
      members: [{ host: 'a', settings: { version: '3.5.21' } }],
    };
    const joining = (joinServers, api) => codes(checkJoiningEtcd({ ...scene, api }, { joinServers })).join();
    assert.deepEqual([joining(['b']), joining([]), joining(['b'], { pinsEtcd: true })], ['VERSION_TOO_OLD', '', '']);
  });
});

describe("a Node's labels and taints", () => {
  const taint = (key) => ({ key, effect: 'NoSchedule' });
  const node = {
    labels: { ours: '1', theirs: '1' },
    taints: [taint('ours'), taint('theirs')],
    managed: { group: 'g', labels: ['ours'], taints: ['ours:NoSchedule'] },
  };

  it("follow the spec, and leave others' alone", () => {
    assert.equal(dressingOf(node, { group: 'g', labels: { ours: '1' }, taints: [taint('ours')] }), undefined);
    const { metadata, spec } = dressingOf(node, { group: 'g', labels: { next: '2' } });
    assert.deepEqual([metadata.labels, spec], [{ ours: null, next: '2' }, { taints: [taint('theirs')] }]);
  });

  it("are not touched on an adopted Node, and only Refloat's own cordon is lifted", () => {
    const adopted = { ...node, managed: undefined };
    assert.equal(dressingOf(adopted, { group: 'g' }), undefined);
    assert.equal(dressingOf({ ...adopted, isDrained: true }, { group: 'g' }).spec.unschedulable, null);
  });
});

describe("kubeadm's configuration", () => {
  const entrant = { host: 'no', nodeName: 'no', address: '192.0.2.1' };
  const clusterWith = (...patches) => ({
    metadata: { name: '1.30' },
    spec: { version: '1.33.4', kubeadm: { patches } },
  });
  const read = (text) => parseAllDocuments(text, { version: '1.1' }).map((document) => document.toJS());

  it('keeps names that YAML would read as something else', () => {
    const [init, cluster] = read(initConfig(clusterWith(), entrant, '192.0.2.1:6443'));
    assert.deepEqual([init.nodeRegistration.name, cluster.clusterName], ['no', '1.30']);
  });

  it("takes a patch of its own kind, which adds to Refloat's arguments", () => {
    const patch =
      'kind: JoinConfiguration\nnodeRegistration: { kubeletExtraArgs: [{ name: v, value: "2" }], name: null }\n---\nkind: InitConfiguration\nx: 1';
    const [{ nodeRegistration, x }] = read(joinConfig(clusterWith(patch), entrant, '/state'));
    assert.deepEqual(
      [nodeRegistration.kubeletExtraArgs.map(({ name }) => name), nodeRegistration.name, x],
      [['node-ip', 'provider-id', 'v'], undefined, undefined],
    );
  });

  it('refuses a patch that is no YAML, or of no known kind', () => {
    assert.match(patchFault('kind: KubeletConfiguration\na: [\n'), /not valid YAML at its line/);
    assert.match(patchFault('kind: Pod'), /must have a kind of/);
  });
});
