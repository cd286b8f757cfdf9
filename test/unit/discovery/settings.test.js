import assert from 'node:assert/strict';
import { dialledUrl } from '../../../src/distributions/etcd/discovery/client-endpoint.js';
import {
  optionsFromConfig,
  optionsFromLaunch,
  parseFlags,
} from '../../../src/distributions/etcd/discovery/etcd-options.js';
import { CannotFollow } from '../../../src/distributions/host/failures.js';
import { settingsFrom } from '../../../src/distributions/etcd/discovery/settings.js';
import { UNKNOWN } from '../../../src/distributions/host/values.js';

const settings = (options, overrides = {}, workingDirectory = '/work') =>
  settingsFrom({ options: new Map(Object.entries(options)), workingDirectory }, overrides);

describe("etcd's options", () => {
  it('reads every spelling of a flag, and the last of two', () => {
    const flags = parseFlags([
      '-name',
      'a',
      '--name=b=c',
      '--auto-tls',
      '-wal-dir=',
      '--quota-backend-bytes',
      '-1',
      '--pre-vote',
    ]);
    assert.deepEqual(Object.fromEntries(flags), {
      name: 'b=c',
      'auto-tls': 'true',
      'wal-dir': '',
      'quota-backend-bytes': '-1',
      'pre-vote': 'true',
    });
  });

  it('gives up on an argument that could be any flag', () => {
    assert.throws(() => parseFlags([UNKNOWN]), CannotFollow);
    assert.throws(() => parseFlags(['--auto-tls', UNKNOWN]), CannotFollow);
  });

  it('passes over an empty variable, as etcd does', () => {
    const variables = new Map(Object.entries({ ETCD_NAME: '', ETCD_DATA_DIR: '/d', ETCDCTL_USER: 'u' }));
    assert.deepEqual([...optionsFromLaunch(new Map(), variables)], [['data-dir', '/d']]);
  });

  it("turns a configuration file's TLS sections and lists into flags", () => {
    const text = `cert-file: /ignored\ncipher-suites: [A, B]\nquota-backend-bytes: 8589934592\nwal-dir:
client-transport-security: { cert-file: /c, client-cert-auth: yes }
peer-transport-security: { cert-file: /p, allowed-cn: [x], auto-tls: false }`;
    assert.deepEqual(Object.fromEntries(optionsFromConfig('/f', text)), {
      'cipher-suites': 'A,B',
      'quota-backend-bytes': '8589934592',
      'cert-file': '/c',
      'client-cert-auth': 'true',
      'peer-cert-file': '/p',
      'peer-cert-allowed-cn': 'x',
      'peer-auto-tls': 'false',
    });
  });

  it('gives the line of a broken configuration file, and none of its text', () => {
    const isDiscreet = ({ message }) => /\/f is not valid YAML at line 2/.test(message) && !message.includes('hunter2');
    assert.throws(() => optionsFromConfig('/f', 'name: a\nauth-token: hunter2: b\n'), isDiscreet);
  });
});

describe("a member's settings", () => {
  it("has etcd's defaults", () => {
    const { name, dataDir, peerUrls, client, initialCluster, quotaBytes } = settings({});
    assert.deepEqual(
      [name, dataDir, client, quotaBytes],
      ['default', '/work/default.etcd', { url: 'http://127.0.0.1:2379' }, 2 ** 31],
    );
    assert.deepEqual(initialCluster, [{ name, peerUrls }]);
  });

  it('lets every override win', () => {
    const overrides = {
      name: 'n',
      dataDir: '/d/',
      walDir: '/w',
      peerUrls: ['https://p:1'],
      clientUrl: 'https://c:2',
      caFile: '/ca',
      certFile: '/crt',
      keyFile: '/key',
    };
    const found = settings(
      { name: 'x', 'data-dir': '/x', 'wal-dir': '/x', 'trusted-ca-file': '/x', 'cert-file': '/x', 'key-file': '/x' },
      overrides,
    );
    assert.deepEqual([found.name, found.dataDir, found.walDir, found.peerUrls], ['n', '/d', '/w', ['https://p:1']]);
    assert.equal(found.flags['initial-advertise-peer-urls'], 'https://p:1');
    assert.deepEqual([found.client.url, found.client.tls.caFile], ['https://c:2', '/ca']);
    assert.deepEqual(found.client.tls.keyPairs[0], { certFile: '/crt', keyFile: '/key' });
  });

  it('names the override for what it cannot know', () => {
    assert.throws(() => settings({ 'data-dir': 'data' }, {}, UNKNOWN), /set etcd\.dataDir\./);
    assert.throws(() => settings({ 'wal-dir': `/${UNKNOWN}` }), /set etcd\.walDir\./);
    assert.throws(() => settings({ 'listen-peer-urls': 'http://0.0.0.0:2380' }), /set etcd\.peerUrls\./);
    assert.throws(() => settings({ 'listen-client-urls': 'unix://etcd:0' }), /set etcd\.clientUrl\./);
  });

  it('gives a stand-in its listeners, TLS and limits, and nothing of identity, logs or secrets', () => {
    const left = [
      'name',
      'data-dir',
      'wal-dir',
      'initial-cluster',
      'initial-cluster-token',
      'listen-metrics-urls',
      'log-outputs',
      'auth-token',
      'force-new-cluster',
    ];
    const { flags } = settings({
      ...Object.fromEntries(left.map((flag) => [flag, 'x'])),
      'peer-key-file': 'pki/k',
      'election-timeout': '5000',
    });
    assert.deepEqual(flags, {
      'listen-peer-urls': 'http://localhost:2380',
      'initial-advertise-peer-urls': 'http://localhost:2380',
      'listen-client-urls': 'http://localhost:2379',
      'advertise-client-urls': 'http://localhost:2379',
      'election-timeout': '5000',
      'peer-key-file': '/work/pki/k',
    });
  });

  it('notices a force-new-cluster that was left on', () => {
    assert.deepEqual(
      ['true', 'false'].map((value) => settings({ 'force-new-cluster': value }).forcesNewCluster),
      [true, undefined],
    );
  });

  it("gathers each member's URLs from initial-cluster, and knows of none under DNS discovery", () => {
    assert.deepEqual(settings({ 'initial-cluster': 'a=http://a:1,b=http://b:1, a=http://[::1]:1' }).initialCluster, [
      { name: 'a', peerUrls: ['http://a:1', 'http://[::1]:1'] },
      { name: 'b', peerUrls: ['http://b:1'] },
    ]);
    assert.deepEqual(settings({ 'discovery-srv': 'example.test' }).initialCluster, []);
  });

  it('dials only an address that etcd listens on, loopback first', () => {
    assert.equal(dialledUrl(['https://0.0.0.0:443']), 'https://127.0.0.1:443');
    assert.equal(dialledUrl(['https://10.0.0.1:2379', 'http://127.0.0.1:4001']), 'http://127.0.0.1:4001');
    assert.equal(dialledUrl(['unix://a:1', 'https://[fd00::1]:2379']), 'https://[fd00::1]:2379');
  });

  it("tries etcdadm's or Kubespray's client certificate, then the server's, then the peer's", () => {
    const certificates = (server) => {
      const options = {
        'listen-client-urls': 'https://10.0.0.1:2379',
        'cert-file': server,
        'key-file': '/k',
        'peer-cert-file': '/peer',
        'peer-key-file': '/k',
      };
      return settings(options).client.tls.keyPairs.map(({ certFile }) => certFile);
    };
    assert.deepEqual(certificates('/ssl/member-n1.pem'), [
      '/ssl/admin-n1.pem',
      '/ssl/node-n1.pem',
      '/ssl/member-n1.pem',
      '/peer',
    ]);
    assert.equal(certificates('/pki/server.crt')[0], '/pki/etcdctl-etcd-client.crt');
  });
});
