import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { parseAllDocuments, stringify } from 'yaml';
import { BUILT_IN_KINDS } from '../../src/model/contents/built-in-kinds.js';
import { digestOf } from '../../src/model/digest.js';
import { refloat, spawnRefloat } from '../lab/cli.js';
import { scratchDir, tools, until } from '../lab/index.js';
import { startManagementLab } from '../lab/management.js';
import { run } from '../lab/run.js';
import { assertExit, findingOf } from '../support/cluster.js';
import { assertNoCopies, scratchOf } from '../support/inside.js';
import { apply, base64, claim, decoders, DEFINITION, get, object, PASSWORD } from '../support/shop.js';

const namespace = 'shop';
const AWKWARD = { on: 'no', octal: '010', lines: 'one\n  two\n', terminal: '\u001b[2J\u009b\u202e' };
const labels = { app: 'till' };
const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'till:1' }] } };
const SHOP = [
  object('v1', 'Namespace', { name: namespace }),
  object(
    'apps/v1',
    'Deployment',
    { namespace, name: 'till' },
    { spec: { replicas: 2, selector: { matchLabels: labels }, template } },
  ),
  object(
    'batch/v1',
    'Job',
    { namespace, name: 'count' },
    { spec: { template: { spec: { ...template.spec, restartPolicy: 'Never' } } } },
  ),
  object('v1', 'Service', { namespace, name: 'till' }, { spec: { selector: labels, ports: [{ port: 80 }] } }),
  object('v1', 'Secret', { namespace, name: 'login' }, { data: { password: base64(PASSWORD) } }),
  object('v1', 'ConfigMap', { namespace, name: 'awkward' }, { data: { ...AWKWARD, terminal: undefined } }),
  object('v1', 'ConfigMap', { namespace, name: 'hostile' }),
  claim(namespace, 'stock'),
  object('example.com/v1', 'Widget', { namespace, name: 'blue' }, { spec: { size: 3 } }),
];

function encryptionConfigIn(dir, name) {
  const rule = (resource, cipher) => ({
    resources: [resource],
    providers: [{ [cipher]: { keys: [{ name: 'first', secret: randomBytes(32).toString('base64') }] } }],
  });
  const resources = [
    rule('secrets', 'aescbc'),
    rule('persistentvolumeclaims', 'aesgcm'),
    rule('widgets.example.com', 'secretbox'),
  ];
  const path = join(dir, name);
  writeFileSync(
    path,
    stringify({ apiVersion: 'apiserver.config.k8s.io/v1', kind: 'EncryptionConfiguration', resources }),
  );
  return path;
}

const processesIn = (folder) =>
  readdirSync('/proc').filter((pid) => {
    try {
      return statSync(`/proc/${pid}/cwd`).ino === folder.ino;
    } catch {
      return false;
    }
  });

describe('looking inside a snapshot of a real API server', function () {
  this.timeout(120_000);
  let lab, dir, env, keys;
  const cli = (...args) => refloat(['snapshot', ...args], { env, cwd: dir });
  const json = async (code, ...args) => assertExit(await cli(...args, '-o', 'json'), code);
  const etcdctl = (...args) =>
    run(tools.etcd['3.5'].etcdctl, [`--endpoints=${lab.etcdUrl}`, ...args], { env: {}, cwd: dir });
  async function yaml(...args) {
    const { code, stdout, stderr } = await cli('export', ...args, '-o', 'yaml');
    assert.equal(code, 0, stderr);
    return { stdout, stderr, objects: parseAllDocuments(stdout, { version: '1.1' }).map((one) => one.toJS()) };
  }

  before(async () => {
    dir = scratchDir();
    env = {
      PATH: process.env.PATH,
      REFLOAT_HOME: join(dir, 'a home too long for a socket '.repeat(4)),
      REFLOAT_PROGRAMS: await decoders(),
    };
    keys = ['--encryption-config', encryptionConfigIn(dir, 'keys.yaml')];
    lab = await startManagementLab({ encryptionConfig: keys[1] });
    await apply(lab, DEFINITION);
    await lab.kubectl(['wait', '--for=condition=Established', 'crd/widgets.example.com']);
    await apply(lab, ...SHOP);
    await lab.api('/api/v1/namespaces/shop/configmaps/hostile', { method: 'PATCH', body: { data: AWKWARD } });
    await etcdctl('snapshot', 'save', 'old.db');
    await lab.kubectl(['scale', '-n', namespace, 'deployment/till', '--replicas=5']);
    await lab.api('/api/v1/namespaces/shop/secrets/login', {
      method: 'PATCH',
      body: { data: { password: base64('changed since') } },
    });
    await lab.kubectl(['delete', '-n', namespace, 'service/till']);
    await apply(lab, object('coordination.k8s.io/v1', 'Lease', { namespace, name: 'leader' }));
    await etcdctl('put', '/registry/configmaps/broken/garbage', 'neither protobuf nor JSON');
    await etcdctl('snapshot', 'save', 'new.db');
    await etcdctl('del', '/registry/configmaps/broken/garbage');
  });
  after(() => lab?.down());
  afterEach(() => assertNoCopies(env));

  it('knows every kind that the server stores, by its group, plural and short name', async () => {
    const known = [...BUILT_IN_KINDS.values()];
    const lines = await lab.kubectl(['api-resources', '--verbs=watch', '--no-headers']);
    for (const words of lines
      .trim()
      .split('\n')
      .map((line) => line.trim().split(/\s+/))) {
      const [plural, kind, group] = [words[0], words.at(-1), words.at(-3).split('/').at(-2) ?? ''];
      if (['example.com', 'events.k8s.io'].includes(group)) continue;
      const shortName = words.length === 5 ? words[1].split(',')[0] : undefined;
      assert.deepEqual(
        known.find((one) => one.kind === kind),
        { kind, group, plural, shortName },
      );
    }
  });

  it('lists objects with no program at hand, and names the key of each encrypted one', async () => {
    const bare = { env: { ...env, REFLOAT_PROGRAMS: '' }, cwd: dir };
    const { stdout } = await refloat(['snapshot', 'export', 'old.db', '--only', 'namespace=shop'], bare);
    assert.match(stdout, /^Deployment +shop +till +[0-9.]+ K?i?B$/m);
    assert.match(stdout, /^Secret +shop +login .* the aescbc key "first"$/m);
    assert.match(stdout, /^widgets\.example\.com +shop +blue .* the secretbox key "first"$/m);

    const missing = await refloat(['snapshot', 'export', 'old.db', '--only', 'kind=deploy', '-o', 'yaml'], bare);
    assert.deepEqual([missing.code, missing.stdout], [2, '']);
    assert.match(missing.stderr, /DECODER_MISSING: .*kube-apiserver/);
  });

  it('decodes every object of the cluster, and hides the values of Secrets', async () => {
    const { items } = await json(0, 'export', 'old.db');
    const { stdout, stderr, objects } = await yaml('old.db', ...keys);

    assert.equal(objects.length, items.filter(({ kind }) => kind).length);
    assert.deepEqual(objects.find(({ kind }) => kind === 'Secret').data, { password: '<hidden>' });
    assert.ok(!stdout.includes(base64(PASSWORD)), 'not even in the annotation that kubectl left');
    assert.match(stderr, /--show-secrets/);
    assert.doesNotMatch(stdout, /(?![\n\t])[\p{Cc}\u202e]/u);
    assert.equal(objects.find(({ kind }) => kind === 'CustomResourceDefinition').spec.versions[0].name, 'v1');
    const secret = objects.find(({ kind }) => kind === 'Secret');
    await assert.rejects(apply(lab, secret), /base64/);
  });

  it('refuses encrypted objects without their keys, or with other keys of the same name', async () => {
    const wrong = ['--encryption-config', encryptionConfigIn(dir, 'wrong.yaml')];
    for (const given of [[], wrong]) {
      const { code, stdout, stderr } = await cli(
        'export',
        'old.db',
        '--only',
        'kind=secret,widgets',
        ...given,
        '-o',
        'yaml',
      );
      assert.deepEqual([code, stdout], [2, '']);
      assert.match(stderr, /OBJECT_ENCRYPTED: Secret\/shop\/login is encrypted at rest with the aescbc key "first"/);
    }
    writeFileSync(join(dir, 'tabbed.yaml'), 'resources:\n\t- secret: hush\n');
    const { message } = findingOf(
      await json(2, 'export', 'old.db', '--encryption-config', 'tabbed.yaml'),
      'ENCRYPTION_CONFIG_UNREADABLE',
    );
    assert.equal(message, 'tabbed.yaml is not a valid EncryptionConfiguration: line 2 is not YAML.');
  });

  it('names a value that is no object', async () => {
    const { code, stderr } = await cli('export', 'new.db', '--only', 'namespace=broken', '-o', 'yaml');
    assert.equal(code, 2);
    assert.match(stderr, /OBJECT_UNDECODABLE: ConfigMap\/broken\/garbage is not stored as a Kubernetes object/);
  });

  it('refuses a filter that matches nothing, with the nearest names', async () => {
    const remedy = async (...args) => findingOf(await json(2, ...args), 'NOTHING_MATCHES').remedy;
    assert.match(await remedy('export', 'old.db', '--only', 'namespace=shpo'), /^The nearest for namespace: "shop"/);
    assert.match(await remedy('export', 'old.db', '--only', 'namespace=shop,kind=Deploymnet'), /kind: "Deployment"/);
    assert.match(await remedy('diff', 'old.db', 'new.db', '--only', 'kind=secret,name=logni'), /name: "login"\./);
  });

  it('compares two snapshots field by field, with churn folded away and Secrets hidden', async () => {
    const only = ['old.db', 'new.db', '--only', 'namespace=shop'];
    const { names, churn, fields } = await json(0, 'diff', ...only, '--fields', ...keys);

    assert.deepEqual(names, {
      vanish: [],
      comeBack: ['Service/shop/till'],
      change: ['Deployment/shop/till', 'Secret/shop/login'],
    });
    assert.equal(churn, 1);
    assert.deepEqual(fields, [
      { name: 'Deployment/shop/till', fields: [{ path: 'spec.replicas', from: 5, to: 2 }] },
      { name: 'Secret/shop/login', fields: [{ path: 'data.password', from: '<hidden>', to: '<hidden>' }] },
    ]);
    assert.deepEqual((await json(0, 'diff', ...only, '--churn')).names.vanish, ['Lease/shop/leader']);
    const { stdout } = await cli('diff', ...only, '--fields');
    assert.match(stdout, /spec\.replicas: 5 → 2/);
    assert.match(stdout, /Secret\/shop\/login\n +not compared: it is encrypted at rest/);
  });

  it('prints YAML that kubectl applies, for built-in kinds and custom resources alike', async () => {
    const kinds = 'deployment,job,secret,configmap,pvc,widget';
    await lab.kubectl(['patch', '-n', namespace, 'pvc/stock', '-p', '{"metadata":{"finalizers":null}}']);
    await lab.kubectl(['delete', '-n', namespace, kinds, '--all']);
    const { stdout } = await yaml('old.db', '--only', 'namespace=shop', '--show-secrets', ...keys);

    await lab.kubectl(['apply', '-f', '-'], { input: stdout });

    const inShop = (name) => get(lab, '-n', namespace, name);
    assert.equal((await get(lab, '-n', namespace, `${kinds},service`)).items.length, SHOP.length - 1);
    assert.equal((await inShop('deployment/till')).spec.replicas, 2);
    assert.equal((await inShop('secret/login')).data.password, base64(PASSWORD));
    assert.deepEqual((await inShop('widget/blue')).spec, { size: 3 });
    assert.deepEqual((await inShop('configmap/hostile')).data, AWKWARD);
    assert.equal((await inShop('configmap/awkward')).data.on, 'no');
  });

  it('keeps its copies private, and leaves no copy and no program behind when it is killed', async () => {
    writeFileSync(join(dir, 'old.db.gz'), gzipSync(readFileSync(join(dir, 'old.db'))));
    const { child, done } = spawnRefloat(['snapshot', 'export', 'old.db.gz', ...keys, '-o', 'yaml'], { env, cwd: dir });
    const serving = statSync(
      await until(() => scratchOf(env).find((folder) => existsSync(join(folder, 'tls'))), { interval: 10 }),
    );
    assert.deepEqual(
      scratchOf(env).map((folder) => statSync(folder).mode & 0o777),
      [0o700, 0o700],
    );
    const programs = processesIn(serving);
    assert.ok(programs.length >= 2);

    child.kill('SIGKILL');

    assert.equal((await done).signal, 'SIGKILL');
    const isRunning = (pid) => existsSync(`/proc/${pid}/cwd/.`);
    await until(() => scratchOf(env).length === 0 && !programs.some(isRunning), { what: 'all of it to be gone' });
  });

  it('sweeps away a copy that a power cut left', async () => {
    const { child, done } = spawnRefloat(['--version'], { env });
    await done;
    mkdirSync(join(env.REFLOAT_HOME, `scratch/read-${digestOf(hostname()).slice(0, 8)}-${child.pid}-0/data`), {
      recursive: true,
    });
    await json(0, 'export', 'old.db');
    assertNoCopies(env);
  });
});
