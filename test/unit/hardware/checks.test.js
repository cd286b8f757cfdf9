import assert from 'node:assert/strict';
import fc from 'fast-check';
import { checkClocks, checkIdentities } from '../../../src/model/hardware/fleet-checks.js';
import { checkHost } from '../../../src/model/hardware/host-checks.js';
import { checkList } from '../../../src/model/hardware/list-checks.js';
import { checkNetworks, endpointOf, peerAddressOf } from '../../../src/model/hardware/networks.js';
import { checkEndpoint, checkPeers, endpointDials, peerDials } from '../../../src/model/hardware/reach.js';
import { Rules } from '../../../src/model/hardware/rules.js';
import { checkHardware } from '../../../src/workflows/steps/hardware/check.js';
import { briefly, clusterWith, examined, factsOf, GIB, hostNamed, rulesWith } from '../../support/hardware.js';
import { SEEDED } from '../../support/situations.js';

const many = (count, role, from = 1) => Array.from({ length: count }, (_, index) => examined(`h${from + index}`, role));

describe('the checks of one host', () => {
  const judged = (role, changes, spec) =>
    briefly(checkHost(examined('h1', role, changes), rulesWith(spec))).map((text) => text.slice(3));
  const ignoring = (...names) => ({ kubeadm: { ignorePreflightErrors: names } });

  it('find nothing wrong with a good one', () => {
    for (const role of ['controlPlane', 'worker', 'etcd', undefined]) assert.deepEqual(judged(role), []);
  });

  for (const [code, changes, preflight] of [
    ['TOO_FEW_CPUS', { cpus: 1 }, 'numcpu'],
    ['TOO_LITTLE_MEMORY', { memoryBytes: GIB }, 'Mem'],
    ['SWAP_ON', { swapBytes: GIB }, 'Swap'],
    ['MODULE_MISSING', { modules: { overlay: 'missing' } }, 'SystemVerification'],
    ['CGROUPS_MISSING', { cgroups: { version: 2, controllers: ['cpu'] } }, 'SystemVerification'],
    ['PORT_IN_USE', { busyPorts: [6443] }, 'Port-6443'],
  ]) {
    it(`fail with ${code}, unless kubeadm is to ignore ${preflight}`, () => {
      assert.deepEqual(judged('controlPlane', changes, ignoring('Other')), [`error ${code}`]);
      for (const name of [preflight, 'all'])
        assert.deepEqual(judged('controlPlane', changes, ignoring(name)), [`warning ${code}`]);
      assert.deepEqual(judged('etcd', changes), []);
    });
  }

  it('only warn of what apply mends, of what kubeadm warns of, and of a slow disk', () => {
    const cgroups = { version: 1, controllers: ['cpu', 'cpuset', 'memory', 'pids'] };
    const changes = {
      kernel: '4.18.0-553.el8',
      modules: { overlay: 'loadable' },
      forwards: false,
      cgroups,
      fdatasync: { p99Ms: 10.5, samples: 9 },
    };
    assert.deepEqual(
      judged('controlPlane', changes),
      ['KERNEL_OLD', 'KERNEL_UNPREPARED', 'KERNEL_UNPREPARED', 'CGROUPS_V1', 'DISK_SLOW'].map(
        (code) => `warning ${code}`,
      ),
    );
    assert.deepEqual(judged('worker', { cgroups }, { version: '1.35.0' }), ['error CGROUPS_V1']);
  });

  it("take each role's thresholds from the spec", () => {
    const hardware = { servers: { cpus: 8, freeGiB: 100 }, workers: { memoryMiB: 9000 }, maxFdatasync: '20ms' };
    const changes = { fdatasync: { p99Ms: 15, samples: 300 } };
    assert.deepEqual(judged('controlPlane', changes, { hardware }), ['error TOO_FEW_CPUS', 'error DISK_TOO_SMALL']);
    assert.deepEqual(judged('worker', {}, { hardware }), ['error TOO_LITTLE_MEMORY']);
  });

  it('allow swap to a kubelet that is patched for it', () => {
    const kubeadm = { patches: ['kind: KubeletConfiguration\nfailSwapOn: false\n'] };
    assert.deepEqual(judged('worker', { swapBytes: GIB }, { kubeadm }), []);
  });

  it("leave a node its own ports, and an external etcd's to others", () => {
    assert.deepEqual(judged('controlPlane', { busyPorts: [6443, 2379, 10250], stays: true }), []);
    assert.deepEqual(judged('controlPlane', { busyPorts: [2379] }, { etcdRef: { name: 'etcd' } }), []);
  });

  it('ask for systemd and root only where something is installed', () => {
    const changes = { hasSystemd: false, isRoot: false, arch: 'armv7l' };
    assert.deepEqual(judged('worker', changes), Array(3).fill('error OS_UNSUPPORTED'));
    assert.deepEqual(judged('worker', { ...changes, stays: true }, { version: undefined }), []);
  });

  it('give a wrong MAC and a partition, expected against found', () => {
    const host = examined('h1', 'worker', {
      spec: { mac: '0A00.0000.0002', disk: '/dev/vda1' },
      namedDisk: 'partition',
    });
    assert.deepEqual(
      checkHost(host, new Rules()).map(({ expected, found }) => [expected, found]),
      [
        ['0a:00:00:00:00:02', '0a:00:00:00:00:01'],
        ['the whole disk /dev/vda1', 'a partition (its disks: /dev/vda, /dev/nvme0n1)'],
      ],
    );
    assert.deepEqual(judged('worker', { spec: { mac: '0A-00-00-00-00-01', disk: '/dev/vda' }, namedDisk: 'disk' }), []);
  });
});

describe('the checks between hosts', () => {
  const clocks = (...bounds) =>
    checkClocks(
      bounds.map(([least, most], index) => examined(`h${index + 1}`, 'worker', { clockAhead: { least, most } })),
      new Rules(),
    );

  it('never take a slow network for a wrong clock', () => {
    const delays = fc.array(fc.tuple(fc.nat(20_000), fc.nat(20_000)), { minLength: 1 });
    const property = fc.property(fc.integer({ min: -60_000, max: 60_000 }), delays, (shared, each) => {
      assert.deepEqual(clocks(...each.map(([back, out]) => [shared - back, shared + out])), []);
    });
    fc.assert(property, SEEDED);
  });

  it('name the host whose clock is off, and fail when certificates would', () => {
    assert.deepEqual(
      clocks([0, 0], [-3000, -3000]).map(({ host, found }) => [host, found]),
      [['h2', '3.0 s behind']],
    );
    assert.deepEqual(briefly(clocks([0, 0], [0, 0], [600_000, 600_100])), ['h3 error CLOCK_SKEW']);
  });

  it('fail nodes that share a machine id, and only warn of a shared product UUID', () => {
    const pair = (role, changes) => briefly(checkIdentities(['h1', 'h2'].map((name) => examined(name, role, changes))));
    const both = (severity) => ['h1', 'h2'].map((name) => `${name} ${severity} MACHINE_ID_REPEATED`);
    assert.deepEqual(pair('worker', { machineId: 'same' }), both('error'));
    assert.deepEqual(pair('etcd', { machineId: 'same' }), both('warning'));
    assert.deepEqual(pair('worker', { productUuid: 'same' }), both('warning'));
    assert.deepEqual(pair('worker', { machineId: undefined }), []);
  });

  it('find a BMC twice however it is written, but not two systems of one', () => {
    const list = (...urls) =>
      briefly(checkList(urls.map((url, index) => hostNamed(`h${index + 1}`, { bmc: { url } }))));
    assert.deepEqual(list('ipmi://BMC.example:623', 'https://bmc.example/'), [
      'h1 error BMC_REPEATED',
      'h2 error BMC_REPEATED',
    ]);
    assert.deepEqual(list('https://b/redfish/v1/Systems/1', 'https://b/redfish/v1/Systems/2', 'ipmi://b:624'), []);
  });

  it('try every pair of members and every worker both ways, with few calls', () => {
    const property = fc.property(fc.integer({ min: 1, max: 9 }), fc.nat(100), (servers, workers) => {
      const all = [...many(servers, 'controlPlane'), ...many(workers, 'worker', 10)];
      const dials = peerDials(all, rulesWith());
      const pairs = new Set(dials.filter(({ port }) => port === 2380).map(({ from, to }) => [from, to].sort().join()));
      assert.equal(pairs.size, (servers * (servers - 1)) / 2);
      assert.equal(new Set(dials.filter(({ port }) => port === 10250).map(({ to }) => to)).size, workers);
      assert.ok(dials.length <= 5 * servers + 2 * workers && dials.every(({ from, to }) => from !== to));
    });
    fc.assert(property, { ...SEEDED, numRuns: 40 });
  });

  it('take a refusal for an answer, and put silence down to the host that joins', () => {
    const all = [examined('h1', 'controlPlane', { stays: true }), examined('h2', 'worker')];
    const after = (...states) =>
      briefly(
        checkPeers(
          all,
          peerDials(all, rulesWith()),
          states.map((state) => ({ state })),
        ),
      );
    assert.deepEqual(after('open', 'refused'), []);
    assert.deepEqual(after('open', 'silent'), ['h2 error PEER_UNREACHABLE']);
    assert.deepEqual(after('untested', 'open'), ['h2 warning NOT_CHECKED']);
  });

  it('call a host behind a NAT by its own address', () => {
    const networks = [
      { device: 'docker0', cidr: '172.17.0.1/16' },
      { device: 'eth0', cidr: '10.0.0.7/24' },
    ];
    assert.equal(
      peerAddressOf(examined('h1', 'worker', { spec: { address: '203.0.113.9' }, networks, routeDevice: 'eth0' })),
      '10.0.0.7',
    );
  });
});

describe('the checks of the site', () => {
  const overlaps = (network, changes) =>
    briefly(checkNetworks([examined('h1', 'worker', changes)], rulesWith({ network })));

  it('find ranges that overlap each other, the endpoint or a host', () => {
    assert.deepEqual(overlaps({ pods: '10.244.0.0/16,fd00:1::/56', services: '10.245.0.0/16,fd00:2::/112' }), []);
    assert.deepEqual(overlaps({ pods: 'fd00::/16', services: 'fd00:2::/112' }), ['error NETWORKS_OVERLAP']);
    assert.deepEqual(overlaps({ pods: '10.0.0.0/16' }), ['error NETWORKS_OVERLAP', 'h1 error NETWORKS_OVERLAP']);
    assert.deepEqual(overlaps({ pods: '10.300.0.0/16' }), ['error FIELD_INVALID']);
  });

  it("leave a node its pods' bridge", () => {
    const networks = [
      { device: 'eth0', cidr: '10.0.0.1/24' },
      { device: 'cni0', cidr: '10.244.1.1/24' },
    ];
    assert.deepEqual(overlaps({}, { networks, stays: true }), []);
    assert.deepEqual(overlaps({}, { networks }), ['h1 warning NETWORKS_OVERLAP']);
  });

  it('read every form of endpoint', () => {
    const read = (endpoint) => Object.values(endpointOf(rulesWith({ controlPlane: { endpoint } })));
    assert.deepEqual(['api.example', '10.0.0.1:443', '[fd00::1]', '[fd00::1]:8443'].map(read), [
      ['api.example', 6443],
      ['10.0.0.1', 443],
      ['fd00::1', 6443],
      ['fd00::1', 8443],
    ]);
  });

  it("do not call a control-plane host's own address", () => {
    assert.deepEqual(
      endpointDials(many(3, 'controlPlane'), rulesWith({ controlPlane: { endpoint: '10.0.0.2:6443' } })),
      [],
    );
  });

  for (const [state, behindBalancer, withStaticPods] of [
    ['api', ['error ENDPOINT_IN_USE'], ['error ENDPOINT_IN_USE']],
    ['open', [], ['error ENDPOINT_IN_USE']],
    ['refused', ['warning ENDPOINT_SILENT'], ['error ENDPOINT_IN_USE']],
    ['silent', ['warning ENDPOINT_SILENT'], []],
    ['untested', ['warning NOT_CHECKED'], ['warning NOT_CHECKED']],
  ]) {
    it(`judge a control-plane address that is ${state}`, () => {
      const judged = (staticPods) => {
        const rules = rulesWith({ controlPlane: { staticPods } });
        return briefly(checkEndpoint(endpointDials(many(1, 'controlPlane'), rules), [{ state }], rules));
      };
      assert.deepEqual([judged(), judged([{ file: 'vip.yaml' }])], [behindBalancer, withStaticPods]);
    });
  }
});

describe("apply's hardware checks", () => {
  const SERVER = { authority: 'ours', hasApiServer: true, server: 'https://10.0.0.200:6443' };
  const roles = (names) => names.map((host) => ({ host, role: 'controlPlane' }));

  async function check({ joining = [], staying = [], creates = false, spec, endpoint = 'open' }, changes) {
    const hosts = ['h1', 'h2', 'h3'].map((name) => hostNamed(name, { bmc: { url: `ipmi://${name}` } }));
    const looks = [];
    const actions = {
      async gatherHardware(asked) {
        looks.push(...asked.map(({ host, timeSyncs }) => [host.metadata.name, timeSyncs]));
        return { facts: asked.map(({ host }) => factsOf(host, changes[host.metadata.name])), failures: [] };
      },
      dialFromHosts: async ({ dials }) => dials.map(({ identify }) => ({ state: identify ? endpoint : 'refused' })),
      contactBmcs: async (asked) =>
        asked.map(({ metadata }) => ({
          failures: [{ code: 'BMC_UNREACHABLE', host: metadata.name, message: 'Silent.', remedy: 'Mend it.' }],
        })),
    };
    const operation = {
      asWritten: { cluster: clusterWith(spec), hosts, workers: [] },
      documents: hosts,
      step: () => actions,
    };
    const { errors, warnings } = await checkHardware(operation, {
      joining: roles(joining),
      staying: roles(staying),
      creates,
    });
    return { errors: briefly(errors), warnings, looks };
  }

  it('look only at the named hosts, and hold those that stay only to what an upgrade needs', async () => {
    const poor = { cpus: 1, space: { folder: '/', freeBytes: 0 } };
    const { errors, warnings, looks } = await check(
      { joining: ['h2'], staying: ['h1'] },
      { h1: { ...poor, node: SERVER }, h2: poor },
    );
    assert.deepEqual(errors, ['h1 error DISK_TOO_SMALL', 'h2 error TOO_FEW_CPUS', 'h2 error DISK_TOO_SMALL']);
    assert.deepEqual(looks, [
      ['h2', true],
      ['h1', false],
    ]);
    assert.deepEqual([warnings.length, warnings[0]], [2, 'h1, h2: Silent. Mend it.']);
  });

  it('let a create that was cut short go on', async () => {
    const { errors } = await check(
      { joining: ['h1', 'h2'], creates: true, endpoint: 'api' },
      { h1: { node: SERVER, busyPorts: [6443] } },
    );
    assert.deepEqual(errors, []);
  });

  it('also when it ended before the API server had its manifest', async () => {
    const { errors } = await check(
      { joining: ['h1'], creates: true },
      { h1: { node: { ...SERVER, hasApiServer: false } } },
    );
    assert.deepEqual(errors, []);
  });

  it("refuse a create another cluster's host and address", async () => {
    const node = { ...SERVER, server: 'https://10.9.9.9:6443' };
    const { errors } = await check({ joining: ['h1'], creates: true, endpoint: 'api' }, { h1: { node } });
    assert.deepEqual(errors, ['error ENDPOINT_IN_USE', 'h1 error HOST_OCCUPIED']);
  });

  it('skip what the spec skips', async () => {
    const spec = { hardware: { skip: ['cpu', 'bmc', 'fdatasync'] } };
    assert.deepEqual(await check({ joining: ['h1'], spec }, { h1: { cpus: 1 } }), {
      errors: [],
      warnings: [],
      looks: [['h1', false]],
    });
  });
});
