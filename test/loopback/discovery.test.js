import assert from 'node:assert/strict';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { discoverMember } from '../../src/activities/hosts/discovery.js';
import { SshPool } from '../../src/activities/ssh/pool.js';
import { startLoopbackLab } from '../lab/index.js';

describe('discovery on a host with no systemd', function () {
  this.timeout(120_000);
  let lab, host, pool;

  before(async () => {
    lab = await startLoopbackLab({ hosts: 1, tls: true });
    [host] = lab.hosts;
    pool = new SshPool();
  });
  after(async () => {
    await pool?.close();
    await lab?.down();
  });

  function discover(overrides = {}) {
    const [document] = lab.documents();
    document.spec.etcd = { ...document.spec.etcd, ...overrides };
    return discoverMember(pool.shell(document), document);
  }

  async function refusal(overrides) {
    const error = await discover(overrides).then(
      () => assert.fail('It was not refused.'),
      (thrown) => thrown,
    );
    assert.equal(error.findings[0].host, host.name);
    return error.findings[0];
  }

  async function onHost(name, text) {
    await mkdir(join(host.dir, name, '..'), { recursive: true });
    await writeFile(join(host.dir, name), text);
    return join(host.dir, name);
  }

  it('finds the member that the running etcd says it is', async () => {
    const found = await discover();
    const [member] = JSON.parse(await lab.etcdctl(['member', 'list', '-w', 'json'])).members;
    const [{ Status }] = JSON.parse(await lab.etcdctl(['endpoint', 'status', '-w', 'json']));

    assert.deepEqual([found.name, found.peerUrls, found.clientUrls], [member.name, member.peerURLs, member.clientURLs]);
    assert.equal(found.version, Status.version);
    assert.equal(found.dataDir, host.dataDir);
    assert.equal(found.client.url, host.clientUrl);
    assert.equal(found.client.tls.caFile, host.tls.ca);
    assert.deepEqual(found.client.tls.keyPairs, [{ certFile: host.tls.cert, keyFile: host.tls.key }]);
    assert.deepEqual(found.sources, [host.envFile]);
    assert.deepEqual(
      found.tools.slice(0, 2),
      ['etcdutl', 'etcdctl'].map((program) => ({ path: join(host.bin, program), program, version: Status.version })),
    );
  });

  it('lists restoreTool first, and once', async () => {
    const restoreTool = join(host.bin, 'etcdctl');
    const paths = (await discover({ restoreTool })).tools.map(({ path }) => path);
    assert.equal(paths.lastIndexOf(restoreTool), 0);
  });

  it('keeps a path with spaces, quotes, a pattern and $(…) as text', async () => {
    const file = await onHost(
      `it's "$(touch ran)" [a]*/etcd.env`,
      `export ETCD_NAME=odd ETCD_DATA_DIR='/a b/$(c)'\r\n`,
    );
    const found = await discover({ envFiles: [host.envFile, file] });
    assert.deepEqual([found.name, found.dataDir, found.sources], ['odd', '/a b/$(c)', [host.envFile, file]]);
    assert.doesNotMatch(await host.sh('ls'), /ran/);
  });

  it('never runs a command in an environment file, and names the override for what it would have given', async () => {
    const file = await onHost('computed.env', `ETCD_DATA_DIR=$(touch ran; echo /data)\ntouch ran\n`);
    const envFiles = [host.envFile, file];
    assert.match((await refusal({ envFiles })).remedy, /etcd\.dataDir/);
    assert.equal((await discover({ envFiles, dataDir: '/given' })).dataDir, '/given');
    assert.doesNotMatch(await host.sh('ls'), /ran/);
  });

  it('needs four overrides when there is no file to read', async () => {
    const { remedy } = await refusal({ envFiles: undefined });
    assert.match(remedy, /etcd\.name, etcd\.dataDir, etcd\.peerUrls, etcd\.clientUrl/);

    const { name, dataDir, clientUrl, peerUrl } = host;
    const found = await discover({ envFiles: undefined, name, dataDir, clientUrl, peerUrls: [peerUrl] });
    assert.deepEqual([found.name, found.dataDir, found.flags['listen-peer-urls']], [name, dataDir, peerUrl]);
  });

  it('names a file or program that is not there', async () => {
    const absent = join(host.dir, 'absent');
    assert.equal((await refusal({ envFiles: [absent] })).code, 'ETCD_FILE_UNREADABLE');
    assert.equal((await refusal({ envFiles: [host.dir] })).code, 'ETCD_FILE_UNREADABLE');
    assert.equal((await refusal({ envFiles: undefined, configFile: absent })).code, 'ETCD_FILE_UNREADABLE');
    assert.match((await refusal({ binary: absent })).remedy, /etcd\.binary/);
    assert.match((await refusal({ restoreTool: absent })).remedy, /etcd\.restoreTool/);
  });

  it('gives the same answer once etcd is down and its data is gone', async () => {
    const before = await discover();
    await host.wipe();
    assert.equal(JSON.stringify(await discover()), JSON.stringify(before));
  });

  it('finds no tools on a host that has none', async () => {
    for (const program of ['etcdutl', 'etcdctl']) await rm(join(host.bin, program));
    assert.deepEqual(
      (await discover()).tools.filter(({ path }) => path.startsWith(host.dir)),
      [],
    );
  });
});
