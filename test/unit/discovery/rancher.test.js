import assert from 'node:assert/strict';
import { recogniseAll } from '../../../src/distributions/index.js';
import { k3s } from '../../../src/distributions/k3s/index.js';
import { findInstall } from '../../../src/distributions/rancher/install.js';
import { rke2 } from '../../../src/distributions/rke2/index.js';
import { run, scratchDir } from '../../lab/index.js';
import { diskWith, HOST } from './disk.js';

const CONFIG = '/etc/rancher/k3s/config.yaml';
const DB = '/var/lib/rancher/k3s/server/db';

/** As k3s's installer writes it: every argument quoted on a line of its own, and a backslash after the last. */
const k3sUnit = (args, name = 'k3s') => ({
  [`/etc/systemd/system/${name}.service`]: `[Service]
Type=notify
EnvironmentFile=-/etc/default/%N
EnvironmentFile=-/etc/systemd/system/${name}.service.env
ExecStartPre=-/sbin/modprobe overlay
ExecStart=/usr/local/bin/k3s \\
    ${args[0]} \\
${args
  .slice(1)
  .map((arg) => `\t'${arg}' \\\n`)
  .join('')}
`,
});
const k3sServer = (files = {}, ...args) => diskWith({ ...k3sUnit(['server', ...args]), ...files });
const optionsOf = async (probe) => Object.fromEntries((await findInstall({ name: 'k3s' }, probe)).options);

function rke2Units(bin = '/usr/local/bin', folder = '/usr/local/lib/systemd/system') {
  const unit = (word) => `[Service]\nEnvironmentFile=-/etc/default/%N\nExecStart=${bin}/rke2 ${word}\n`;
  return {
    [`${folder}/rke2-server.service`]: unit('server'),
    [`${folder}/rke2-agent.service`]: unit('agent'),
    [`${bin}/rke2`]: '#!/bin/sh\necho "rke2 version v1.33.4+rke2r1 (abc)"\n',
    [`${bin}/rke2-killall.sh`]: '',
  };
}
const enabled = (unit) => ({ [`/etc/systemd/system/multi-user.target.wants/${unit}.service`]: '' });

const RKE2_CONFIG = '/etc/rancher/rke2/config.yaml';
const rke2Server = (files) => diskWith({ ...rke2Units(), ...enabled('rke2-server'), ...files });

describe("RKE2's and k3s's settings", () => {
  it('applies drop-ins in the byte order of their names, where key+ adds and a plain key replaces', async () => {
    const probe = k3sServer({
      [CONFIG]: 'tls-san: a\nnode-label: [old]\nnode-name: main',
      [`${CONFIG}.d/.hidden.yaml`]: 'tls-san+: hidden',
      [`${CONFIG}.d/10-b.yml`]: 'tls-san+: [b]\nnode-label+: [lost]',
      [`${CONFIG}.d/9-c.YAML`]: 'tls-san+: c\nnode-label: [new]',
      [`${CONFIG}.d/Z.yaml`]: 'node-name: upper',
      [`${CONFIG}.d/a.yaml`]: 'node-name: lower',
      [`${CONFIG}.d/b.yaml.bak`]: 'node-name: copy',
      [`${CONFIG}.d/folder.yaml/inner.yaml`]: 'node-name: inner',
    });
    assert.deepEqual(await optionsOf(probe), {
      'tls-san': ['a', 'hidden', 'b', 'c'],
      'node-label': ['new'],
      'node-name': ['lower'],
    });
  });

  const TEXT = '# data-dir: /old\n"data-dir": \'/srv/k3s\' # moved\ntoken: "a#b"\n';
  const SAVED = {
    'quoted keys and comments': TEXT,
    'a byte-order mark': `\uFEFF${TEXT}`,
    'CRLF line ends': TEXT.replaceAll('\n', '\r\n'),
    'CR line ends': TEXT.replaceAll('\n', '\r'),
    'no final newline': TEXT.trimEnd(),
    'a second document': `---\n${TEXT}---\ndata-dir: /ignored\n`,
    'a repeated key': `data-dir: /first\n${TEXT}`,
    JSON: JSON.stringify({ 'data-dir': '/srv/k3s', token: 'a#b' }, undefined, '\t'),
  };
  for (const [title, text] of Object.entries(SAVED)) {
    it(`reads a file with ${title}`, async () => {
      assert.deepEqual(await optionsOf(k3sServer({ [CONFIG]: text })), { 'data-dir': ['/srv/k3s'], token: ['a#b'] });
    });
  }

  it('takes an empty file, and one of comments', async () => {
    assert.deepEqual(await optionsOf(k3sServer({ [CONFIG]: '', [`${CONFIG}.d/a.yaml`]: '---\n# none\n' })), {});
  });

  it('reads a value with no quotes as Go does', async () => {
    const probe = k3sServer({ [CONFIG]: 'disable-etcd: yes\nserver: ~\ntoken: 0123\nnode-name: "no"\nselinux:\n' });
    assert.deepEqual(Object.values(await optionsOf(probe)).flat(), ['true', '', '83', 'no', '']);
  });

  it('gives the line of a broken file, and none of its text', async () => {
    const isDiscreet = ({ message }) =>
      /config.yaml is not valid YAML at line 2/.test(message) && !/hunter/.test(message);
    await assert.rejects(optionsOf(k3sServer({ [CONFIG]: 'a: b\ntoken: hunter2: x\n' })), isDiscreet);
  });

  it('puts flags over files, and files over variables', async () => {
    const files = {
      '/etc/default/k3s': 'K3S_TOKEN=early\n',
      '/etc/systemd/system/k3s.service.env': "K3S_TOKEN='late one'\nK3S_NODE_NAME=env\nK3S_DATA_DIR=/env\n",
      [CONFIG]: 'node-name: file\ndata-dir: /file',
    };
    const { nodeName, dataDir, options } = await findInstall({ name: 'k3s' }, k3sServer(files, '-d', '/my data/'));
    assert.deepEqual([options.get('token'), nodeName, dataDir], [['late one'], 'file', '/my data']);
  });

  it('reads the file that the variable names before the one that the flag does', async () => {
    const files = { '/flag.yaml.d/a.yaml': 'token: flag', '/env.yaml': 'token: env' };
    assert.deepEqual((await optionsOf(k3sServer(files, '--config=/flag.yaml'))).token, ['flag']);
    const named = { ...files, '/etc/default/k3s': 'K3S_CONFIG_FILE=/env.yaml' };
    assert.deepEqual((await optionsOf(k3sServer(named, '--config=/flag.yaml'))).token, ['env']);
  });

  it("never takes a component's argument for a flag of its own", async () => {
    const probe = k3sServer({}, '--cluster-init', '--kubelet-arg', '--config=/kubelet.yaml', '--token', '-abc');
    assert.deepEqual(await optionsOf(probe), {
      'cluster-init': ['true'],
      'kubelet-arg': ['--config=/kubelet.yaml'],
      token: ['-abc'],
    });
  });
});

describe('finding RKE2 and k3s on a host', () => {
  it('finds a unit with a name of its own, and tells a server from an agent by its command', async () => {
    const server = await k3s.discover(diskWith(k3sUnit(['server'], 'k3s-edge')), HOST);
    assert.equal(server.kubernetes.unit, 'k3s-edge.service');
    assert.deepEqual(await recogniseAll(diskWith(k3sUnit(['agent']))), [{ distribution: 'k3s', role: 'worker' }]);
    assert.deepEqual(await recogniseAll(diskWith(k3sUnit(['etcd-snapshot', 'save'], 'k3s-backup'))), []);
  });

  it('finds the command in a variable', async () => {
    const probe = diskWith({ ...k3sUnit(['$ARGS']), '/etc/default/k3s': 'ARGS="agent --node-name a"' });
    assert.equal((await k3s.workers.discover(probe)).nodeName, 'a');
  });

  for (const [bin, folder] of [
    ['/usr/local/bin', '/usr/local/lib/systemd/system'],
    ['/usr/bin', '/usr/lib/systemd/system'],
    ['/opt/rke2/bin', '/etc/systemd/system'],
  ]) {
    it(`finds RKE2 in ${bin}`, async () => {
      const { kubernetes } = await rke2.discover(
        diskWith({ ...rke2Units(bin, folder), ...enabled('rke2-server') }),
        HOST,
      );
      assert.deepEqual(
        [kubernetes.version, kubernetes.unit, kubernetes.nodeName, kubernetes.variables.KILLALL],
        ['1.33.4+rke2r1', 'rke2-server.service', 'node-1', `${bin}/rke2-killall.sh`],
      );
    });
  }

  it("takes the one of RKE2's two units that is enabled, or else the one that has left its files", async () => {
    const roleWith = (files) => rke2.recognise(diskWith({ ...rke2Units(), ...files }));
    const ofAgent = { '/var/lib/rancher/rke2/agent/client-kubelet.crt': '' };
    const ofServer = { ...ofAgent, '/var/lib/rancher/rke2/server/token': '' };
    assert.equal(await roleWith({ ...ofServer, ...enabled('rke2-agent') }), 'worker');
    assert.equal(await roleWith(ofAgent), 'worker');
    assert.equal(await roleWith(ofServer), 'server');
  });

  it('refuses to choose between two servers', async () => {
    await assert.rejects(k3s.recognise(k3sServer(k3sUnit(['server'], 'k3s-b'))), /k3s-b.service or k3s.service/);
  });

  it('puts every path under a custom data-dir', async () => {
    const { etcd, kubernetes } = await k3s.discover(k3sServer({ [CONFIG]: 'data-dir: /srv/k' }), HOST);
    assert.deepEqual(
      [etcd.dataDir, etcd.client.tls.caFile, kubernetes.snapshotDir],
      ['/srv/k/server/db/etcd', '/srv/k/server/tls/etcd/server-ca.crt', '/srv/k/server/db/snapshots'],
    );
  });

  it('tells a server with no API, or with no etcd', async () => {
    assert.equal((await k3s.discover(k3sServer({}, '--disable-apiserver'), HOST)).kubernetes.api, undefined);
    assert.equal((await k3s.discover(k3sServer({ [CONFIG]: 'disable-etcd: on' }), HOST)).etcd, undefined);
  });

  it("adds the node's id to its name when told to", async () => {
    const probe = k3sServer({ '/etc/rancher/node/id': '0a1b2c3d\n' }, '--with-node-id');
    assert.equal((await k3s.discover(probe, HOST)).kubernetes.nodeName, 'node-1-0a1b2c3d');
  });

  it("takes the name that RKE2 had from the cloud out of the kubelet's certificate", async () => {
    const name = 'ip-10-0-0-1.eu-west-1.compute.internal';
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-keyout', `${scratchDir()}/k`];
    const pem = await run('openssl', ['req', '-x509', ...key, '-subj', `/O=system:nodes/CN=system:node:${name}`]);
    const certificate = { '/var/lib/rancher/rke2/agent/client-kubelet.crt': pem };
    const nameWith = async (files) => (await rke2.discover(rke2Server(files), HOST)).kubernetes.nodeName;
    for (const settings of [
      { [RKE2_CONFIG]: 'node-name: outranked\nnode-name-from-cloud-provider-metadata: true' },
      { [RKE2_CONFIG]: 'cloud-provider-name: aws' },
      { '/etc/default/rke2-server': 'RKE2_NODE_NAME_FROM_CLOUD_PROVIDER_METADATA=true' },
    ]) {
      assert.equal(await nameWith({ ...settings, ...certificate }), name);
    }
    assert.equal(await nameWith({ [RKE2_CONFIG]: 'cloud-provider-name: aws' }), 'node-1');
    assert.equal(await nameWith({ [RKE2_CONFIG]: 'cloud-provider-name: external', ...certificate }), 'node-1');
  });

  it("passes over ports in RKE2's config, which only k3s can move", async () => {
    const text = 'https-listen-port: 7443\nsupervisor-port: 7345';
    const portsOf = ({ kubernetes }) => [new URL(kubernetes.api.url).port, kubernetes.variables.SUPERVISOR_PORT];
    assert.deepEqual(portsOf(await rke2.discover(rke2Server({ [RKE2_CONFIG]: text }), HOST)), ['6443', '9345']);
    assert.deepEqual(portsOf(await k3s.discover(k3sServer({ [CONFIG]: text }), HOST)), ['7443', '7345']);
  });

  for (const line of [
    'EnvironmentFile=-/etc/k3s-%a.env',
    'Environment=K3S_NODE_NAME=%b',
    'ExecStart=\nExecStart=/bin/k3s server -d /%a',
  ]) {
    it(`names the unit and a remedy when it cannot work out ${line.split('\n').at(-1)}`, async () => {
      const probe = k3sServer({ '/etc/systemd/system/k3s.service.d/own.conf': `[Service]\n${line}\n` });
      await assert.rejects(k3s.discover(probe, HOST), /ETCD_SETTING_UNKNOWN.*k3s.service.*specifier.*Write the value/s);
    });
  }

  it("works out etcd's addresses from the first node-ip, in either family", async () => {
    const urlsWith = async (list) => {
      const { etcd } = await k3s.discover(k3sServer({ [CONFIG]: `node-ip: ${list}` }), HOST);
      return [...etcd.peerUrls, etcd.client.url];
    };
    assert.deepEqual(await urlsWith('fd00::1,10.0.0.1'), ['https://[fd00::1]:2380', 'https://[::1]:2379']);
    assert.deepEqual(await urlsWith('[10.0.0.1, "fd00::1"]'), ['https://10.0.0.1:2380', 'https://127.0.0.1:2379']);
  });

  it('prefers the peer URL that etcd last ran with, unless a reset wrote it', async () => {
    const peersWith = async (host) => {
      const probe = k3sServer({ [`${DB}/etcd/config`]: `initial-advertise-peer-urls: https://${host}:2380` });
      return (await k3s.discover(probe, HOST)).etcd.peerUrls;
    };
    assert.deepEqual(await peersWith('10.0.0.5'), ['https://10.0.0.5:2380']);
    assert.deepEqual(await peersWith('127.0.0.1'), ['https://10.77.0.11:2380']);
  });

  it('refuses SQLite, but not a state.db that the server no longer opens', async () => {
    const sqlite = { [`${DB}/state.db`]: '' };
    await assert.rejects(k3s.discover(k3sServer(sqlite), HOST), /DATASTORE_NOT_ETCD.*SQLite.*cluster-init/);
    assert.ok((await k3s.discover(k3sServer({ ...sqlite, [`${DB}/etcd/member/wal/0.wal`]: '' }), HOST)).etcd);
    assert.ok((await k3s.discover(k3sServer(sqlite, '--server', 'https://10.0.0.1:6443'), HOST)).etcd);
  });

  it('takes RKE2 to be on SQLite only when it has no etcd and joins no server', async () => {
    const db = '/var/lib/rancher/rke2/server/db';
    const discoverWith = (text, file) =>
      rke2.discover(rke2Server({ [RKE2_CONFIG]: text, [`${db}/${file}`]: '' }), HOST);
    await assert.rejects(
      discoverWith('disable-etcd: true', 'etcd/member/wal/0.wal'),
      ({ message }) => /DATASTORE_NOT_ETCD.*SQLite/.test(message) && !/cluster-init/.test(message),
    );
    assert.ok((await discoverWith('', 'state.db')).etcd);
    assert.equal((await discoverWith('disable-etcd: true\nserver: https://a:9345', 'state.db')).etcd, undefined);
  });

  it('refuses an external datastore without showing its password', async () => {
    const probe = k3sServer({ '/etc/default/k3s': 'K3S_DATASTORE_ENDPOINT=postgres://k3s:hunter2@db/k3s' });
    await assert.rejects(
      k3s.discover(probe, HOST),
      ({ message }) => /external/.test(message) && !/hunter/.test(message),
    );
  });
});

describe('what the files of RKE2 and k3s lead to', () => {
  it('gives the servers that an agent last knew, and then the one that it joins', async () => {
    const probe = diskWith({
      ...k3sUnit(['agent']),
      '/etc/default/k3s': 'K3S_URL=https://api.test',
      '/var/lib/rancher/k3s/agent/etc/k3s-agent-load-balancer.json': '{"ServerAddresses":["[fd00::1]:6443"]}',
      '/var/lib/rancher/k3s/agent/etc/half-written-load-balancer.json': '{"Ser',
    });
    assert.deepEqual((await k3s.leads(probe, 'worker')).servers, ['fd00::1', 'api.test']);
  });

  it("takes the address that a server joins for the endpoint if the certificate has it, at the API's port", async () => {
    const endpointWith = async (names) => {
      const config = `server: https://api.test:9345\ntls-san: ${names}`;
      const probe = diskWith({ ...rke2Units(), '/etc/rancher/rke2/config.yaml': config });
      return (await rke2.leads(probe, 'server')).endpoint;
    };
    assert.deepEqual(await endpointWith('a.test,api.test'), { host: 'api.test', port: '6443' });
    assert.equal(await endpointWith('a.test'), undefined);
  });
});

describe('what a backup keeps of RKE2 and k3s', () => {
  async function keptBeyondTheUsual(distribution, serverWith, files) {
    const keptOn = async (probe) => distribution.rebuilding.keeps(await distribution.discover(probe, HOST), probe);
    const usual = [...(await keptOn(serverWith({}))), ...Object.keys(files)];
    return (await keptOn(serverWith(files))).filter((path) => !usual.includes(path)).sort();
  }

  it('is also each file that a setting or a variable names', async () => {
    const files = {
      [RKE2_CONFIG]: 'pod-security-admission-config-file: /etc/psa.yaml\ncloud-provider-config: /etc/cloud.conf',
      '/etc/default/rke2-server': 'RKE2_AGENT_TOKEN_FILE=/etc/agent-token',
    };
    const kept = await keptBeyondTheUsual(rke2, rke2Server, files);
    assert.deepEqual(kept, ['/etc/agent-token', '/etc/cloud.conf', '/etc/psa.yaml']);
  });

  it("is also each file that a component reads, but no log, no file of the machine's and none in the snapshot", async () => {
    const settings = {
      'kube-apiserver-arg': ['admission-control-config-file=/etc/psa.yaml', 'audit-log-path=/var/log/audit'],
      'kube-controller-manager-arg': 'root-ca-file=/var/lib/rancher/k3s/server/tls/server-ca.crt',
      'kubelet-arg': ['--config=/etc/kubelet.yaml', 'log-file=/var/log/kubelet'],
      'resolv-conf': '/run/systemd/resolve/resolv.conf',
      'etcd-s3-endpoint-ca': '/etc/ssl/certs/ca-certificates.crt',
    };
    const kept = await keptBeyondTheUsual(k3s, k3sServer, { [CONFIG]: JSON.stringify(settings) });
    assert.deepEqual(kept, ['/etc/kubelet.yaml', '/etc/psa.yaml']);
  });
});
