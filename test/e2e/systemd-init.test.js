import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { needsSystemdLab, startSystemdLab } from '../lab/index.js';

describe('refloat init on three hosts that were set up by hand', () => {
  const NAMES = ['etcd-1', 'etcd-2', 'etcd-3'];
  let lab, one, two, three;

  before(async function () {
    needsSystemdLab(this);
    lab = await startSystemdLab({ tls: true, auth: true });
    [one, two, three] = lab.hosts;
  });
  after(async function () {
    this.timeout(120_000);
    await lab?.down();
  });
  beforeEach(function () {
    this.currentTest.timeout(120_000);
  });

  const KEYS = ['-i', 'id_ed25519', '--known-hosts', 'known_hosts'];
  const ETCD_USER = ['--etcd-user', 'root', '--etcd-password-file', 'etcd-password'];
  const plan = (...args) => lab.refloat('init', ...KEYS, '--dry-run', '-o', 'json', ...args);
  const states = ({ hosts }) => hosts.map(({ host, state }) => `${host} ${state}`);
  const codes = ({ warnings }) => warnings.map(({ code }) => code);
  const allChecked = NAMES.map((name) => `${name} checked`);
  const setInitialCluster = (host, members) =>
    host.sh(
      `echo ETCD_INITIAL_CLUSTER=${members.map(({ name, peerUrl }) => `${name}=${peerUrl}`).join()} >> ${host.envFile}`,
    );

  it('writes, from one SSH login, a file of every member that validate accepts', async () => {
    const { code, stdout, stderr } = await lab.refloat(
      'init',
      `ops@${two.address}`,
      ...KEYS,
      ...ETCD_USER,
      '-f',
      'new.yaml',
    );
    assert.equal(code, 0, stderr);
    assert.match(stdout, /etcd-3 +10\.77\.0\.13 +3\.4\.\d+ +etcd\.service +\/var\/lib\/etcd\/default/);
    assert.match(stdout, /refloat snapshot save -f new\.yaml/);

    const { json } = await lab.refloat('validate', '-f', 'new.yaml', '-o', 'json');
    assert.deepEqual([json.clusters, json.warnings], [[{ name: 'main', hosts: NAMES }], []]);
    const text = readFileSync(join(lab.dir, 'new.yaml'), 'utf8');
    assert.match(text, /privateKey: \{ file: \.\/id_ed25519 \}/);
    assert.match(text, /store: \{ path: \.\/backups \}/);
    assert.ok(!text.includes(lab.auth.password));
  });

  it('says that etcd wants a password', async () => {
    const { json } = await plan(`ops@${one.address}`);
    assert.deepEqual(states(json), allChecked);
    assert.match(json.warnings[0].remedy, /username/);
  });

  it('lists a machine once when it is also given under another name', async () => {
    const config = join(lab.dir, 'ssh_config');
    writeFileSync(config, `Host first\n  HostName ${one.address}\n`);
    const { json } = await plan('ops@first', `ops@${one.address}`, `ops@${two.address}`, '-F', config, ...ETCD_USER);
    assert.deepEqual([states(json), codes(json)], [allChecked, []]);
    assert.equal(json.hosts[0].address, 'first');
  });

  it('reaches every member through a jump host', async () => {
    await lab.allowOnlyJump(one);
    try {
      const { json } = await plan(`ops@${two.address}`, '-J', `ops@${one.address}`, ...ETCD_USER);
      assert.deepEqual([states(json), codes(json)], [allChecked, []]);
    } finally {
      await lab.allowAll();
    }
  });

  it('believes the running cluster over a file that names a member long gone', async () => {
    await setInitialCluster(one, [one, { name: 'gone', peerUrl: 'https://10.77.0.99:2380' }]);
    const { json } = await plan(`ops@${one.address}`, ...ETCD_USER);
    assert.deepEqual([json.membersFrom, states(json), codes(json)], ['live', allChecked, []]);
  });

  it("follows each host's files to the next when all data is lost", async () => {
    for (const host of lab.hosts) await host.wipe();
    await setInitialCluster(one, [one, two]);
    const { json } = await plan(`ops@${one.address}`);
    assert.deepEqual([json.membersFrom, states(json), codes(json)], ['files', allChecked, ['INIT_MEMBERS_FROM_FILES']]);
  });

  it('includes a member that cannot be reached, with a warning', async () => {
    await three.stopSshd();
    const { code, json } = await plan(`ops@${two.address}`);
    assert.equal(code, 0);
    assert.deepEqual(states(json), ['etcd-1 checked', 'etcd-2 checked', 'etcd-3 not checked']);
    assert.ok(codes(json).includes('HOST_UNREACHABLE'));
  });

  it('writes nothing when no given host can be reached', async () => {
    const { code, json } = await lab.refloat('init', `ops@${three.address}`, ...KEYS, '-f', 'none.yaml', '-o', 'json');
    assert.deepEqual([code, json.code], [2, 'HOST_UNREACHABLE']);
    assert.ok(!existsSync(join(lab.dir, 'none.yaml')));
  });
});
