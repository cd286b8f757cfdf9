import assert from 'node:assert/strict';
import { posix } from 'node:path';
import fc from 'fast-check';
import { assemble } from '../../../src/model/management/assembly.js';
import { checkConfined, folderOf, withFolders } from '../../../src/model/management/confinement.js';
import { dependentsOf } from '../../../src/model/management/dependents.js';
import { hostsOf, isUntouched, needlessTo, pausedBy, wantedBy } from '../../../src/model/management/family.js';
import { SEEDED } from '../../support/situations.js';
import { cluster, etcdCluster, host, object, secret, secretRef, viewOf } from './helpers.js';

const ROOT = { folderRoot: '/srv' };
const CLAIMED = { 'refloat.dev/cluster': 'main' };
const assembled = (main, ...others) => assemble(main, viewOf(main, ...others), ROOT);
const codesOf = ({ findings }) => findings.map(({ code }) => code);
const namesOf = (objects) => [...new Set(objects.map(({ metadata }) => metadata.name))].sort();

describe("a cluster's documents, from resources", () => {
  it("name only their own namespace's Secrets and folder", () => {
    const { documents } = assembled(
      etcdCluster('main', { backup: { store: { path: './backups/' } } }),
      host('a'),
      secret(),
    );
    assert.equal(documents[0].spec.ssh.privateKey.secretRef.namespace, 'team');
    assert.equal(documents[1].spec.backup.store.path, '/srv/team/backups');
    assert.deepEqual(codesOf(assembled(etcdCluster('main'), host('a'), secret({ namespace: 'other' }))), [
      'SECRET_MISSING',
      'SECRET_MISSING',
    ]);
  });

  it('change with a Secret or a Host, and not with a label that selects nothing', () => {
    const [main, ssh] = [etcdCluster('main'), secret()];
    const { digest } = assembled(main, host('a'), ssh);
    assert.equal(
      assembled(main, host('a', { role: 'etcd', ...CLAIMED, 'refloat.dev/etcd-ready': 'true' }), host('b', {}), ssh)
        .digest,
      digest,
    );
    assert.notEqual(assembled(main, host('a'), secret()).digest, digest);
    assert.notEqual(assembled(main, host('a'), host('b'), ssh).digest, digest);
  });

  it('keep a claimed Host that is deleted or no longer selected, and take no other that is being deleted', () => {
    const deleted = { deletionTimestamp: '2027-01-04T09:00:00Z' };
    const hosts = [
      host('a', { role: 'etcd', ...CLAIMED }, deleted),
      host('b', CLAIMED),
      host('c', { role: 'etcd' }, deleted),
    ];
    assert.deepEqual(namesOf(assembled(etcdCluster('main', { replicas: 1 }), ...hosts, secret()).documents), [
      'a',
      'b',
      'main',
    ]);
  });

  it('let go of a deleted Host only once it is seen to be a spare', () => {
    const hosts = ['a', 'b'].map((name) => host(name, { role: 'etcd', ...CLAIMED }, { deletionTimestamp: 'now' }));
    const needless = (health) =>
      namesOf(needlessTo({ ...etcdCluster('main'), status: { health, members: [{ host: 'a' }] } }, viewOf(...hosts)));
    assert.deepEqual([needless('healthy'), needless('degraded')], [['b'], []]);
  });

  it("are refused for another cluster's Host, until that cluster is gone", () => {
    const taken = host('a', { role: 'etcd', 'refloat.dev/cluster': 'other' });
    assert.deepEqual(codesOf(assembled(etcdCluster('main'), taken, secret(), etcdCluster('other'))), ['HOST_CLAIMED']);
    assert.deepEqual(codesOf(assembled(etcdCluster('main'), taken, secret())), []);
  });

  it('gain no Host once the cluster is being deleted, and one that was only ever refused has touched none', () => {
    const going = etcdCluster('main', {}, { deletionTimestamp: 'now' });
    assert.deepEqual(namesOf(hostsOf(going, viewOf(host('a', CLAIMED), host('freed')))), ['a']);
    const after = (outcome) => isUntouched({ operation: { kind: 'apply', outcome } });
    assert.deepEqual(['refused', 'failed', undefined].map(after), [true, false, false]);
  });

  it("are refused to a later namesake, which neither takes nor frees the earlier one's Hosts", () => {
    const later = cluster('main', {}, { creationTimestamp: '2027-02-01T00:00:00Z' });
    const view = viewOf(etcdCluster('main'), later, host('a', { role: 'etcd', ...CLAIMED }), host('b', { role: 'cp' }));
    assert.deepEqual(
      [codesOf(assemble(later, view, ROOT)), wantedBy(later, view), needlessTo(later, view)],
      [['NAME_REPEATED'], [], []],
    );
  });

  it("can be restored without a webhook's Secret, which holds up only its own cluster's apply", () => {
    const user = cluster('prod', { etcdRef: { name: 'main' }, alerts: { webhook: secretRef('url', 'absent') } });
    const view = viewOf(etcdCluster('main'), user, host('a'), host('cp', { role: 'cp' }), secret());
    const counts = (one) => ['findings', 'lacking'].map((field) => assemble(one, view, ROOT)[field].length);
    assert.deepEqual(
      [counts(user), counts(view.get('EtcdCluster', 'main'))],
      [
        [0, 1],
        [0, 0],
      ],
    );
  });

  it('are not spoilt by a broken Host or cluster that is none of theirs', () => {
    const broken = [
      { ...host('b', { role: 'x' }), spec: { address: '-' } },
      etcdCluster('bad', { replicas: 2, hostSelector: { matchLabels: { role: 'x' } } }),
    ];
    assert.deepEqual(codesOf(assembled(etcdCluster('main'), host('a'), secret(), ...broken)), []);
    assert.match(assembled(broken[1], broken[0], secret()).findings[0].message, /^Host b: spec.address/);
  });

  it("reach the EtcdCluster from the Cluster that refers to it, as does that Cluster's pause", () => {
    const rest = [etcdCluster('main'), host('a'), host('cp', { role: 'cp' }), secret()];
    const user = (spec, metadata) => cluster('prod', { etcdRef: { name: 'main' }, ...spec }, metadata);
    assert.notEqual(assembled(...rest, user()).digest, assembled(...rest, user({ timeouts: { step: '1m' } })).digest);
    const paused = user({}, { annotations: { 'refloat.dev/paused': '' } });
    assert.equal(pausedBy(rest[0], viewOf(...rest, paused)), paused);
    assert.deepEqual(namesOf(dependentsOf(user(), paused, viewOf(...rest, paused))), ['main', 'prod']);
  });

  it('are woken by their Secrets and Hosts, and wake no stranger', () => {
    const stranger = etcdCluster('stranger', { hostSelector: { matchLabels: { role: 'x' } } });
    const waiting = object('EtcdSnapshot', 'waiting', { spec: { clusterRef: { kind: 'EtcdCluster', name: 'main' } } });
    const view = viewOf(etcdCluster('main'), stranger, host('a'), waiting);
    assert.deepEqual(namesOf(dependentsOf(undefined, secret(), view)), ['main', 'waiting']);
    assert.deepEqual(namesOf(dependentsOf(host('b'), host('b', {}), view)), ['main', 'waiting']);
    assert.deepEqual(dependentsOf(undefined, secret({ name: 'unrelated' }), view), []);
  });
});

describe('a resource', () => {
  const written = (spec, ssh) => {
    const [machine, main] = assembled(etcdCluster('main'), host('a'), secret()).documents;
    return [
      { ...machine, spec: { ...machine.spec, ssh: { ...machine.spec.ssh, ...ssh } } },
      { ...main, spec: { ...main.spec, ...spec } },
    ];
  };
  const store = { path: '/srv/team/backups' };

  for (const [what, field, spec, ssh] of [
    ["read the worker's file", 'privateKey', {}, { privateKey: { file: '/root/.ssh/id_rsa' } }],
    ["read the worker's variable", 'webhook', { alerts: { webhook: { env: 'TEMPORAL_API_KEY' } } }],
    [
      "read another namespace's Secret",
      'password',
      {},
      { password: { secretRef: { ...secretRef('key').secretRef, namespace: 'other' } } },
    ],
    ["use the worker's agent", 'privateKey', {}, { privateKey: undefined }],
    ["use the worker's known hosts", 'knownHosts', {}, { knownHosts: undefined }],
    ['name an SSH configuration', 'config', {}, { config: { file: '/srv/team/config' } }],
    ["run the worker's ssh", 'transport', {}, { transport: 'system' }],
    ['name programs to run', 'programs', { backup: { store, drill: { programs: '/srv/team/bin' } } }],
    ["use the worker's cloud credentials", 's3', { backup: { store: { s3: { bucket: 'b' } } } }],
    ["name a neighbour's folder", 'path', { backup: { store: { path: '/srv/team-b' } } }],
    ['climb out of its folder', 'path', { artifacts: { path: '/srv/team/../other' } }],
  ]) {
    it(`cannot ${what}`, () => {
      const findings = checkConfined(JSON.parse(JSON.stringify(written(spec, ssh))), ROOT);
      assert.equal(findings.length, 1);
      assert.match(findings[0].message, new RegExp(`\\.${field} `));
    });
  }

  it('names no folder where the administrator allows none, and is of one namespace', () => {
    assert.deepEqual(checkConfined(written({ backup: { store } }), ROOT), []);
    assert.match(checkConfined(written({ backup: { store } }), {})[0].remedy, /--folder-root/);
    const [machine, main] = written();
    assert.equal(checkConfined([machine, { ...main, metadata: { name: 'main', namespace: 'other' } }], ROOT).length, 1);
  });

  it('gets no folder outside its own, however the path is spelt', () => {
    const parts = fc.array(fc.constantFrom('', '.', '..', 'srv', 'team', 'team-b', '~', 'x'), {
      minLength: 1,
      maxLength: 6,
    });
    const staysInside = (path) => {
      const documents = withFolders(written({ backup: { store: { path } } }), folderOf(ROOT, 'team'));
      const resolved = `${posix.resolve(documents[1].spec.backup.store.path)}/`;
      return checkConfined(documents, ROOT).length > 0 || resolved.startsWith('/srv/team/');
    };
    fc.assert(
      fc.property(
        parts.map((all) => all.join('/')),
        staysInside,
      ),
      SEEDED,
    );
  });
});
