import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parse } from 'yaml';
import { checkDocuments } from '../../../src/model/documents/target.js';
import { describeFinding } from '../../../src/model/errors.js';
import { firstHostedRecord, switchedTo, tenantPrefixOf, withoutExpired } from '../../../src/model/hosted/record.js';
import { checkHostedSnapshot } from '../../../src/model/hosted/restore.js';
import { isReadyPod, satisfies } from '../../../src/model/kube-object.js';
import { checkHosted, fixedIn, isOn, objectsOf, planeOf, walk } from '../../../src/modules/plane.js';
import { MODULES, RELEASES } from '../../../src/modules/releases.js';
import { resource } from '../../lab/lab.js';

const SEEDED = { seed: 8, numRuns: 100 };
const FACTS = {
  apiIp: '10.0.0.1',
  address: '10.1.0.1',
  endpointIp: '10.1.0.1',
  port: 30443,
  etcdIps: ['10.0.0.2'],
  ca: 'CA',
};

const hosted = (spec, name = 'a') =>
  checkDocuments([resource('HostedCluster', { name, namespace: 'team' }, { version: '1.33.4', ...spec })])[0];
const recordOf = (cluster, version = cluster.spec.version) => ({
  ...firstHostedRecord('id', fixedIn(cluster.spec)),
  reached: version,
  data: { generation: 'first', version },
});

function rendered(cluster, digests = {}) {
  const plane = { ...planeOf(cluster, recordOf(cluster)), facts: FACTS, digests };
  return MODULES.filter((module) => isOn(module, plane.spec)).flatMap((module) => objectsOf(module, plane));
}
const podOf = (objects, name) =>
  objects.find(({ metadata, spec }) => metadata.name === name && spec?.template).spec.template;
const complaints = (...args) =>
  checkHosted(...args)
    .map(describeFinding)
    .join('\n');

describe('the modules of a hosted cluster', () => {
  it('come after those that they need, in every release', () => {
    for (const { modules } of Object.values(RELEASES))
      for (const [index, { needs }] of modules.entries())
        for (const name of needs)
          assert.ok(
            modules.slice(0, index).some((one) => one.name === name),
            name,
          );
  });

  it('are walked so that none begins before those that it needs have ended, or after one of them has failed', async () => {
    const property = fc.asyncProperty(
      fc.scheduler(),
      fc.option(fc.constantFrom(...MODULES)),
      async (scheduler, failing) => {
        const ended = [];
        const visit = async (module) => {
          for (const name of module.needs) assert.ok(ended.includes(name));
          await scheduler.schedule(Promise.resolve());
          if (module === failing) throw new Error('failed');
          ended.push(module.name);
        };
        const results = await scheduler.waitFor(Promise.allSettled(walk(MODULES, visit)));
        assert.deepEqual(
          [...new Set(results.flatMap(({ reason }) => reason?.message ?? []))],
          failing ? ['failed'] : [],
        );
      },
    );
    await fc.assert(property, SEEDED);
  });

  it('give each version its own images, from a mirror if there is one, and let each be replaced', () => {
    const imagesOf = (spec) => planeOf(hosted(spec), recordOf(hosted(spec))).images;
    assert.match(imagesOf({ version: '1.34.3' }).coreDns, /\/coredns\/coredns:v1\.12\.1$/);
    const { apiServer, coreDns, etcd } = imagesOf({ images: { repository: 'mirror.test', etcd: 'mine:1' } });
    assert.deepEqual(
      [apiServer, coreDns, etcd],
      ['mirror.test/kube-apiserver:v1.33.4', 'mirror.test/coredns:v1.12.0', 'mine:1'],
    );
  });

  it('never give the objects of two clusters one name', () => {
    const names = ['a', 'a-api', 'a-etcd', 'a-etcd-0'].flatMap((name) =>
      rendered(hosted({}, name)).flatMap(({ kind, metadata }) =>
        metadata.namespace === 'team' ? `${kind}/${metadata.name}` : [],
      ),
    );
    assert.equal(new Set(names).size, names.length);
  });

  it('pass extra arguments as text, and set replicas, resources and spreading', () => {
    const apiServer = {
      replicas: 3,
      extraArgs: { 'oidc-username-prefix': '$(POD) $$' },
      resources: { limits: { cpu: 2 } },
    };
    const objects = rendered(hosted({ apiServer, placement: { spreadOver: ['rack'], strict: true } }));
    const { containers, topologySpreadConstraints } = podOf(objects, 'a-api').spec;
    assert.ok(containers[0].command.includes('--oidc-username-prefix=$$(POD) $$$$'));
    assert.deepEqual(containers[0].resources, { limits: { cpu: 2 } });
    assert.deepEqual(
      topologySpreadConstraints.map((one) => [one.topologyKey, one.whenUnsatisfiable]),
      [['rack', 'DoNotSchedule']],
    );
    assert.equal(objects.find(({ kind }) => kind === 'Deployment').spec.replicas, 3);
  });

  it("roll only the pods that read a renewed Secret, and show the CA's key to the controller manager alone", () => {
    const [before, after] = [rendered(hosted(), { api: '1' }), rendered(hosted(), { api: '2' })];
    const programs = ['a-etcd', 'a-api', 'a-controllers', 'a-scheduler'];
    assert.deepEqual(
      programs.filter((name) => JSON.stringify(podOf(before, name)) !== JSON.stringify(podOf(after, name))),
      ['a-api'],
    );
    const seesKey = ({ secret }) =>
      secret.secretName === 'a-ca' && (secret.items?.some(({ key }) => key === 'ca.key') ?? true);
    assert.deepEqual(
      programs.filter((name) => podOf(before, name).spec.volumes.some(seesKey)),
      ['a-controllers'],
    );
  });

  it("tell kubelets of the DNS Service's address, in either family", () => {
    for (const [services, address] of [
      ['172.20.0.0/16', '172.20.0.10'],
      ['fd00:1::/112', 'fd00:1::a'],
    ]) {
      const objects = rendered(hosted({ network: { services } }));
      const named = (name) => objects.find(({ metadata }) => metadata.name === name);
      assert.deepEqual(
        [parse(named('kubelet-config').data.kubelet).clusterDNS, named('kube-dns').spec.clusterIP],
        [[address], address],
      );
    }
  });
});

describe("a hosted cluster's spec", () => {
  const REFUSED = {
    'an unknown version': [{ version: '1.29.0' }, /^VERSION_UNKNOWN.*spec\.version is 1\.29\.0.*1\.33 or 1\.34/],
    'overlapping networks': [
      { network: { pods: '10.0.0.0/8' } },
      /^NETWORKS_OVERLAP.*spec\.network\.pods .* overlaps 10\.96\.0\.0\/12/,
    ],
    'an address among the pods': [
      { apiServer: { address: '10.244.1.1' } },
      /^NETWORKS_OVERLAP.*spec\.apiServer\.address/,
    ],
    'a range that is none': [{ network: { services: '10.300.0.0/16' } }, /spec\.network\.services has 10\.300/],
    'a range with no room for DNS': [
      { network: { services: '10.1.0.0/30' } },
      /spec\.network\.services must be between/,
    ],
    'an even etcd': [{ etcd: { replicas: 2 } }, /spec\.etcd\.replicas must be odd/],
    "a flag that would reach another tenant's keys": [
      { apiServer: { extraArgs: { 'etcd-prefix': '/' } } },
      /extraArgs\.etcd-prefix is set by Refloat/,
    ],
    'a node port with no NodePort': [{ apiServer: { nodePort: 30000 } }, /spec\.apiServer\.nodePort has no effect/],
  };
  for (const [title, [spec, pattern]] of Object.entries(REFUSED))
    it(`is refused for ${title}`, () => assert.match(complaints(hosted(spec)), pattern));

  it('may name its defaults later, and not change them', () => {
    const record = recordOf(hosted());
    assert.equal(complaints(hosted({ network: { pods: '10.244.0.0/16' }, etcd: { replicas: 1 } }), record), '');
    assert.match(complaints(hosted({ etcd: { replicas: 3 } }), record), /spec\.etcd\.replicas is 3, and was 1/);
  });

  it('goes up by one minor version, and not while the last upgrade is unfinished', () => {
    const next = hosted({ version: '1.34.3' });
    assert.equal(complaints(next, recordOf(next, '1.33.9')), '');
    assert.match(complaints(next, recordOf(next, '1.32.0')), /^VERSION_SKIPPED.*spec\.version/);
    assert.match(complaints(next, { ...recordOf(next, '1.33.0'), reached: '1.32.0' }), /^VERSION_SKIPPED/);
    assert.match(complaints(hosted(), recordOf(next)), /^VERSION_DOWNGRADE/);
  });
});

describe("a hosted cluster's data", () => {
  const record = recordOf(hosted());

  it("is under a prefix that holds no other tenant's", () => {
    const name = fc.stringMatching(/^[t1-]{1,3}$/);
    const prefixOf = ([namespace, own]) => tenantPrefixOf({ namespace, name: own }, record);
    const property = fc.property(
      fc.tuple(name, name),
      fc.tuple(name, name),
      (a, b) => String(a) === String(b) || !prefixOf(a).startsWith(prefixOf(b)),
    );
    fc.assert(property, SEEDED);
  });

  it('is set aside by a restore and by its undo, and expires only when both old and beyond the count', () => {
    const by = (operation, day) => ({ operation, at: `2027-01-0${day}T00:00:00Z` });
    const undone = switchedTo(
      switchedTo(record, { generation: 'r1' }, by('r1', 1)),
      { generation: 'first' },
      by('u1', 2),
    );
    const later = switchedTo(undone, { generation: 'r2' }, by('r2', 3));
    const kept = (policy) =>
      withoutExpired(later, policy, Date.parse('2027-01-04')).setAside.map(({ generation }) => generation);
    assert.deepEqual([kept({ keep: 1 }), kept({ keep: 1, minAge: '1d' })], [['r1', 'first'], ['first']]);
  });

  it('is not replaced by that of a whole shared etcd, of a later version, or encrypted at rest', () => {
    const codes = (kubernetes, version = '1.33.0') =>
      checkHostedSnapshot(
        { name: 's', facts: { kubernetes }, manifest: { cluster: { id: 'id' }, kubernetes: { version } } },
        hosted(),
        record,
        { allowOlderVersion: true },
      ).map(({ code }) => code);
    assert.deepEqual(
      [
        codes({}),
        codes(undefined),
        codes({ etcdPrefix: '/refloat/team/b/id/first' }),
        codes({}, '1.34.0'),
        codes({ encrypted: true }),
      ],
      [
        [],
        ['SNAPSHOT_OF_OTHER_CLUSTER'],
        ['SNAPSHOT_OF_OTHER_CLUSTER'],
        ['KUBERNETES_VERSION_DIFFERS'],
        ['ENCRYPTION_KEY_MISSING'],
      ],
    );
  });
});

describe("the members of a hosted cluster's etcd", () => {
  it('are restarted only while all serve, unless they serve nothing themselves', () => {
    const { replace } = MODULES.find(({ name }) => name === 'etcd');
    const set = {
      metadata: { generation: 2 },
      spec: { replicas: 3 },
      status: { observedGeneration: 2, updateRevision: 'new', availableReplicas: 3 },
    };
    const pod = fc
      .record({ revision: fc.constantFrom('old', 'new'), status: fc.constantFrom('True', 'False') })
      .map(({ revision, status }) => ({
        metadata: { labels: { 'controller-revision-hash': revision } },
        status: { conditions: [{ type: 'Ready', status }] },
      }));
    const isOld = ({ metadata }) => metadata.labels['controller-revision-hash'] === 'old';
    const property = fc.property(fc.array(pod, { maxLength: 3 }), (pods) => {
      const [doomed, serving] = [replace(set, pods), pods.filter(isReadyPod)];
      assert.ok(doomed.every(isOld));
      assert.equal(doomed.filter(isReadyPod).length, Number(serving.length === 3 && pods.some(isOld)));
      assert.ok(pods.every((one) => !isOld(one) || isReadyPod(one) || doomed.includes(one)));
    });
    fc.assert(property, { ...SEEDED, numRuns: 400 });
  });
});

describe('drift', () => {
  it('is a changed value or list, and not what a server adds or leaves out as empty', () => {
    const wanted = { spec: { replicas: 1, paused: false, args: ['a'] } };
    assert.ok(satisfies({ spec: { replicas: 1, args: ['a'], more: 1 }, status: {} }, wanted));
    for (const spec of [
      { replicas: 0, args: ['a'] },
      { replicas: 1, args: ['a', 'b'] },
      { replicas: 1, args: ['a'], paused: true },
      undefined,
    ])
      assert.ok(!satisfies({ spec }, wanted));
  });
});
