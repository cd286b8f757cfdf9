import assert from 'node:assert/strict';
import fc from 'fast-check';
import { nearest } from '../../../src/model/documents/suggest.js';
import { checkAgainst, checkDocuments, resolveTarget } from '../../../src/model/documents/target.js';
import { RefloatError } from '../../../src/model/errors.js';
import { optionSchemas } from '../../../src/model/operation.js';
import { assertComplaints, cluster, host } from './helpers.js';

const target = (documents, name) => resolveTarget(checkDocuments(documents), name);

describe('resolveTarget', () => {
  it('selects the hosts that have every label, in name order', () => {
    const selector = { hostSelector: { matchLabels: { role: 'etcd', site: 'a' } } };
    const labels = { role: 'etcd', site: 'a', more: 'x' };
    const { hosts } = target([host('b', {}, labels), host('c'), host('a', {}, labels), cluster('main', selector)]);
    assert.deepEqual(
      hosts.map(({ metadata }) => metadata.name),
      ['a', 'b'],
    );
  });

  it("fills a host's gaps from the cluster, and the host wins", () => {
    const shared = { stateDir: '/shared', etcd: { dataDir: '/d', user: 'etcd' } };
    const [a, b] = target([
      host('a', { stateDir: '/own', etcd: { user: 'kv' } }),
      host('b'),
      cluster('main', shared),
    ]).hosts;
    assert.deepEqual([a.spec.stateDir, a.spec.etcd], ['/own', { dataDir: '/d', user: 'kv' }]);
    assert.deepEqual([b.spec.stateDir, b.spec.etcd], ['/shared', shared.etcd]);
  });

  it("lets a host's own commands replace the cluster's unit", () => {
    const etcd = { start: 'up', stop: 'down' };
    assert.deepEqual(target([host('a', { etcd }), cluster('main', { etcd: { unit: 'kv' } })]).hosts[0].spec.etcd, etcd);
  });

  it('gives the same target from its own documents', () => {
    const first = target([host('a', { etcd: { start: 'up' } }), cluster('main', { etcd: { stop: 'down' } })]);
    assert.deepEqual(target([...first.hosts, first.cluster]), first);
  });

  it('needs a name only when there are several clusters, and suggests the nearest', async () => {
    const documents = [host('a'), cluster('main'), cluster('events')];
    assert.equal(target(documents, 'events').name, 'events');
    await assertComplaints(() => target(documents), /^CLUSTER_AMBIGUOUS.*main, events/);
    await assertComplaints(() => target(documents, 'evnets'), /^CLUSTER_UNKNOWN.*Did you mean "events"/);
    await assertComplaints(() => target([host('a')]), /^CLUSTER_UNKNOWN.*Add a Cluster or an EtcdCluster/);
  });
});

describe('checkDocuments', () => {
  const withHost = (spec) => [host('a', spec), cluster('main')];
  const withCluster = (spec) => [host('a'), host('b'), cluster('main', spec)];
  const REFUSED = {
    'a selector that matches nothing': [
      [host('a', {}, { role: 'ectd' }), cluster('main')],
      /^SELECTOR_EMPTY.*"role: ectd"/,
    ],
    'two hosts of one name': [[host('a'), host('a', { address: 'b' })], /^NAME_REPEATED: documents\[1\]/],
    'one machine listed twice': [
      [host('b', { address: 'A.test', ssh: { port: 22 } }), ...withHost()],
      /^HOST_REPEATED/,
    ],
    'start without stop, once for all hosts': [withCluster({ etcd: { start: 'up' } }), /documents\[2\].*without stop/],
    'a unit with commands': [withHost({ etcd: { unit: 'etcd', start: 'up', stop: 'down' } }), /unit and start/],
    'a certificate without its key': [withHost({ etcd: { certFile: '/c' } }), /without keyFile/],
    "a client's key without its certificate": [withCluster({ client: { key: { file: 'k' } } }), /without cert/],
    'a user without a password': [withCluster({ client: { username: 'root' } }), /without password/],
    'one member name for all hosts': [withCluster({ etcd: { name: 'x' } }), /^FIELD_CONFLICT.*"a" and "b"/],
    'a relative path on a host': [withHost({ etcd: { dataDir: 'data' } }), /absolute path/],
    'the root folder as a data folder': [withHost({ etcd: { dataDir: '/.' } }), /root folder/],
    'a user that reads as an option': [withHost({ ssh: { user: '-l' } }), /spec\.ssh\.user/],
    'a reference to two things': [withHost({ ssh: { password: { file: 'a', env: 'B' } } }), /exactly one/],
    'a duration with no unit': [withCluster({ timeouts: { start: '30' } }), /such as 90s/],
    'a field of a later version': [
      withCluster({ hostSelector: { matchLabels: { role: 'etcd' }, matchExpressions: [] } }),
      /^NOT_SUPPORTED.*does not support spec\.hostSelector\.matchExpressions/,
    ],
    'more than 500 hosts': [Array.from({ length: 501 }, (_, index) => host(`h${index}`)), /^DOCUMENTS_TOO_LARGE/],
  };
  for (const [title, [documents, ...patterns]] of Object.entries(REFUSED)) {
    it(`refuses ${title}`, () => assertComplaints(() => checkDocuments(documents), ...patterns));
  }

  it('takes names and IP addresses as an address, and nothing that a program could take for more', async () => {
    for (const address of ['10.0.0.1', 'etcd-1.example.', 'my_alias', 'fd00::1', '::1', 'fe80::1%eth0']) {
      assert.equal(target(withHost({ address })).hosts[0].spec.address, address);
    }
    for (const address of ['-oProxyCommand=x', 'a b', 'ops@a', 'a:22', 'ssh://a', '$(id)', 'a\n', '']) {
      await assertComplaints(() => checkDocuments(withHost({ address })), /spec\.address must be a host name/);
    }
  });

  it('takes one address for two hosts when the port or the jump host differs', () => {
    const at = (name, ssh) => host(name, { address: '10.0.0.1', ssh });
    assert.equal(
      target([at('a'), at('b', { port: 2222 }), at('c', { jump: [{ address: 'j' }] }), cluster('main')]).hosts.length,
      3,
    );
  });

  it('takes the fields that only describe a host', () => {
    const documents = withHost({
      mac: '02:77:00:00:00:01',
      failureDomain: 'a',
      bmc: { url: 'ipmi://b', password: { env: 'P' } },
    });
    assert.deepEqual(checkDocuments(documents), documents);
  });

  it('answers any JSON in any field with documents or findings', () => {
    const field = fc.constantFrom(
      'address',
      'ssh',
      'etcd',
      'hostSelector',
      'client',
      'backup',
      'constructor',
      '__proto__',
    );
    const spec = fc.dictionary(field, fc.jsonValue());
    const document = fc.oneof(
      fc.jsonValue(),
      spec.map((fields) => host('a', fields)),
      spec.map((fields) => cluster('c', fields)),
    );
    const isAnswered = (raw) => {
      try {
        return checkDocuments(raw).length === raw.length;
      } catch (error) {
        return error instanceof RefloatError && error.findings.length > 0;
      }
    };
    fc.assert(fc.property(fc.array(document, { maxLength: 3 }), isAnswered), { seed: 1, numRuns: 500 });
  });
});

describe('checkAgainst', () => {
  it('returns a good value', () => {
    assert.deepEqual(checkAgainst(optionSchemas.restore, { yes: true }, 'options'), { yes: true });
  });

  it('explains each fault of a bad one', async () => {
    const check = (value) => () => checkAgainst(optionSchemas.memberReplace, value, 'options');
    await assertComplaints(
      check({ hots: 'a', yes: 'true' }),
      /options: yes must be true or false/,
      /Did you mean "host"/,
    );
    await assertComplaints(check(undefined), /^FIELD_MISSING: options/);
  });
});

describe('nearest', () => {
  const FIELDS = ['user', 'port', 'privateKey', 'password', 'knownHosts'];

  it('sees through slips, case and word separators', () => {
    const meant = ['prot', 'private_key', 'KNOWN-HOSTS', 'pasword', 'username', 'privateKeyFile'].map((word) =>
      nearest(word, FIELDS),
    );
    assert.deepEqual(meant, ['port', 'privateKey', 'knownHosts', 'password', 'user', 'privateKey']);
  });

  it('offers nothing for a word unlike any', () => {
    assert.equal(nearest('timeout', FIELDS), undefined);
  });
});
