// What both kinds of lab share.
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { delimiter, join, relative } from 'node:path';
import { stringify } from 'yaml';
import { makeAuthority } from './certificates.js';
import { refloat, spawnRefloat } from './cli.js';
import { connect, digest, fill } from './etcd-data.js';
import { makeKey } from './keys.js';
import { inParallel } from './run.js';
import { tools } from './tools.js';
import { until } from './until.js';

const API_VERSION = 'refloat.dev/v1alpha1';
const FOREIGN_VARIABLES = /^(SSH_AUTH_SOCK$|SSH_AGENT_PID$|TEMPORAL_|ETCD_|ETCDCTL_|XDG_)/;

/** The operator's side of a lab: an SSH key, and what etcd asks of its clients. */
export async function makeCredentials(dir, { tls, auth }) {
  const credentials = { sshKey: await makeKey('ed25519', { path: join(dir, 'id_ed25519') }) };
  if (tls) {
    const authority = await makeAuthority({ dir: join(dir, 'pki') });
    const client = await authority.issue('client', { usages: ['clientAuth'] });
    credentials.tls = { authority, ca: authority.cert, ...client };
  }
  if (auth) {
    const password = randomBytes(12).toString('hex');
    credentials.auth = { username: 'root', password, passwordFile: join(dir, 'etcd-password') };
    await writeFile(credentials.auth.passwordFile, password, { mode: 0o600 });
  }
  return credentials;
}

export const certificatePaths = (dir) => ({
  ca: join(dir, 'ca.crt'),
  cert: join(dir, 'etcd.crt'),
  key: join(dir, 'etcd.key'),
});

/** Issues a member's certificate into `dir`. Peers on loopback call from 127.0.0.1, so it names that too. */
export async function installCertificate(authority, host, dir, validity) {
  const issued = await authority.issue(host.name, { addresses: [host.address, '127.0.0.1'], ...validity });
  const sources = { ca: authority.cert, ...issued };
  await mkdir(dir, { recursive: true });
  for (const [kind, path] of Object.entries(certificatePaths(dir))) await copyFile(sources[kind], path);
}

function operatorEnv({ dir, mark }) {
  const home = join(dir, 'home');
  mkdirSync(home);
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !FOREIGN_VARIABLES.test(name))),
    ...mark,
    HOME: home,
    REFLOAT_HOME: join(dir, 'refloat-home'),
    PATH: tools.bin + delimiter + process.env.PATH,
  };
}

function etcdctlEnv({ tls, auth }) {
  return {
    ETCDCTL_API: '3',
    ...(tls && { ETCDCTL_CACERT: tls.ca, ETCDCTL_CERT: tls.cert, ETCDCTL_KEY: tls.key }),
    ...(auth && { ETCDCTL_USER: `${auth.username}:${auth.password}` }),
  };
}

export const resource = (kind, metadata, spec) => ({ apiVersion: API_VERSION, kind, metadata, spec });

export const withRole = (role) => ({ matchLabels: { role } });

/** The Host of each of a lab's hosts. `pathTo` gives a path as the document should have it. */
export const describeHosts = (lab, pathTo, roleOf) =>
  lab.hosts.map((host) => {
    const { ssh, ...spec } = structuredClone(host.spec ?? {});
    const keys = { privateKey: { file: pathTo(lab.privateKey) }, knownHosts: { file: pathTo(lab.knownHosts) } };
    return resource(
      'Host',
      { name: host.name, labels: { role: roleOf(host) } },
      { address: host.address, ssh: { user: host.user, port: host.sshPort, ...keys, ...ssh }, ...spec },
    );
  });

function describeEtcdLab(lab, pathTo) {
  const spec = {
    hostSelector: withRole('etcd'),
    ...(lab.auth && { client: { username: lab.auth.username, password: { file: pathTo(lab.auth.passwordFile) } } }),
    backup: { store: { path: pathTo(lab.store) } },
  };
  return [...describeHosts(lab, pathTo, () => 'etcd'), resource('EtcdCluster', { name: 'main' }, spec)];
}

/** Gives hosts that are up the methods of a lab, and starts their etcd. docs/lab.md describes the result. */
export async function assembleLab({ workspace, credentials, hosts, spareHosts = [], etcd, ...options }) {
  const { members = hosts, describe = describeEtcdLab } = options;
  const { dir } = workspace;
  const { sshKey, tls, auth } = credentials;

  /** A host given as itself, its name or its index; by default the first whose etcd runs. */
  async function pick(wanted) {
    if (wanted === undefined) {
      for (const host of members) if (await host.isEtcdRunning()) return host;
      return members[0];
    }
    if (typeof wanted === 'object') return wanted;
    const host = hosts.find(({ name }, index) => wanted === name || wanted === index);
    if (!host) throw new Error(`The lab has no host ${wanted}.`);
    return host;
  }

  async function withClient(host, use) {
    const client = await connect(lab, await pick(host));
    try {
      return await use(client);
    } finally {
      client.close();
    }
  }

  const lab = {
    dir,
    hosts,
    spareHosts,
    tls,
    auth,
    store: join(dir, 'backups'),
    privateKey: sshKey.privateKey,
    knownHosts: join(dir, 'known_hosts'),
    env: operatorEnv(workspace),
    etcdTools: tools.etcd[etcd || '3.5'],
    etcdctlEnv: etcdctlEnv(credentials),
    down: workspace.remove,

    documents: () => describe(lab, (path) => path),
    writeFile(name, documents) {
      const path = join(dir, name);
      const texts = documents.map((document) => stringify(document, { aliasDuplicateObjects: false, lineWidth: 0 }));
      writeFileSync(path, texts.join('---\n'));
      return path;
    },
    refloat: (...args) => refloat(args, { env: lab.env, cwd: dir }),
    spawnRefloat: (...args) => spawnRefloat(args, { env: lab.env, cwd: dir }),

    async etcdctl(args, { host: wanted, input } = {}) {
      const host = await pick(wanted);
      const env = { ...lab.env, ...lab.etcdctlEnv, ETCDCTL_ENDPOINTS: host.clientUrl };
      return host.runInNetwork(lab.etcdTools.etcdctl, args, { env, cwd: dir, input });
    },
    put: (key, value) => lab.etcdctl(['put', '--', key, String(value)]),
    async dump(host) {
      const { kvs = [] } = JSON.parse(await lab.etcdctl(['get', '', '--prefix', '-w', 'json'], { host }));
      const decode = (base64 = '') => Buffer.from(base64, 'base64').toString();
      return Object.fromEntries(kvs.map(({ key, value }) => [decode(key), decode(value)]));
    },
    fill: (bytes) => withClient(undefined, (client) => fill(client, bytes)),
    digest: ({ prefix = '', host } = {}) => withClient(host, (client) => digest(client, prefix)),
    async awaitHealthy(expected = members) {
      await inParallel(expected, async (wanted) => {
        const host = await pick(wanted);
        const isHealthy = () => lab.etcdctl(['endpoint', 'health', '--command-timeout=1s'], { host }).then(() => true);
        await until(isHealthy, { timeout: 60_000, what: `etcd on ${host.name} to be healthy` });
      });
    },
  };

  await writeFile(lab.knownHosts, [...hosts, ...spareHosts].map((host) => host.knownHostsText).join(''));
  const besideFile = (path) => `./${relative(dir, path)}`;
  lab.file = lab.writeFile('refloat.yaml', describe(lab, besideFile));
  if (!etcd) return lab;

  await inParallel(members, (host) => host.startEtcd());
  await lab.awaitHealthy();
  if (auth) {
    await lab.etcdctl(['user', 'add', auth.username, '--interactive=false'], { input: `${auth.password}\n` });
    await lab.etcdctl(['role', 'add', 'root']);
    await lab.etcdctl(['user', 'grant-role', auth.username, 'root']);
    await lab.etcdctl(['auth', 'enable']);
  }
  return lab;
}
