// server/tls and server/cred: what is missing is made, and leaves that will not do are replaced.
import { randomBytes, X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { isIPv4 } from 'node:net';
import { stringify } from 'yaml';
import { read, readIfPresent, unixTime, write } from './files.js';
import { log } from './log.js';
import { LOCAL_API_PORT, P } from './product.js';
import { flags, inServer, nodeIp, nodeName } from './settings.js';
import { certify, DAY, newKey } from './x509.js';

const RENEW_WITHIN = 120 * DAY;
const AUTHORITIES = {
  'client-ca': `${P}-client`,
  'server-ca': `${P}-server`,
  'request-header-ca': `${P}-request-header`,
  'etcd/server-ca': 'etcd-server',
  'etcd/peer-ca': 'etcd-peer',
};

export const tls = (name) => inServer('tls', name);
export const keyPair = (name) => ({ cert: read(tls(`${name}.crt`)), key: read(tls(`${name}.key`)) });

const ownHosts = ['localhost', '127.0.0.1', nodeName, nodeIp, ...(flags['tls-san'] ?? []).flatMap((s) => s.split(','))];
const apiHosts = [...ownHosts, 'kubernetes', 'kubernetes.default', 'kubernetes.default.svc', '10.43.0.1'];

export const client = (name, group, ca = 'client-ca') => ({ name, group, ca, usages: ['client'] });
export const serving = (name, hosts = apiHosts) => ({ name, hosts, ca: 'server-ca', usages: ['server'] });
const member = (name, ca) => ({ name, ca, hosts: ownHosts, usages: ['server', 'client'] });

export const LEAVES = {
  'client-admin': client('system:admin', 'system:masters'),
  'client-supervisor': client(`system:${P}-supervisor`, 'system:masters'),
  'client-kube-apiserver': client('system:apiserver', 'system:masters'),
  'client-controller': client('system:kube-controller-manager'),
  'client-scheduler': client('system:kube-scheduler'),
  [`client-${P}-cloud-controller`]: client(`${P}-cloud-controller-manager`),
  'client-auth-proxy': client('system:auth-proxy', undefined, 'request-header-ca'),
  'serving-kube-apiserver': serving('kube-apiserver'),
  'kube-scheduler/kube-scheduler': serving('kube-scheduler', ['localhost', '127.0.0.1']),
  'kube-controller-manager/kube-controller-manager': serving('kube-controller-manager', ['localhost', '127.0.0.1']),
  'etcd/client': client('etcd-client', undefined, 'etcd/server-ca'),
  'etcd/server-client': member('etcd-server', 'etcd/server-ca'),
  'etcd/peer-server-client': member('etcd-peer', 'etcd/peer-ca'),
};

/** A key, and its certificate followed by the authority's. */
export function issue({ ca, ...leaf }, key = newKey()) {
  const issuer = keyPair(ca);
  const days = Number(process.env.CATTLE_NEW_SIGNED_CERT_EXPIRATION_DAYS) || 365;
  return { key, cert: certify({ ...leaf, key, days, issuer }) + issuer.cert };
}

function willDo(file, { ca, hosts = [] }) {
  try {
    const leaf = new X509Certificate(keyPair(file).cert);
    return (
      leaf.verify(new X509Certificate(read(tls(`${ca}.crt`))).publicKey) &&
      Date.parse(leaf.validTo) - Date.now() > RENEW_WITHIN &&
      hosts.every((host) => (isIPv4(host) ? leaf.checkIP(host) : leaf.checkHost(host)))
    );
  } catch {
    return false;
  }
}

/** With `embed`, the kubeconfig holds the three files' contents, and otherwise their paths. */
export function kubeconfig({ port = LOCAL_API_PORT, ca, pair, embed }) {
  const entry = (key, path) => (embed ? { [`${key}-data`]: btoa(read(path)) } : { [key]: path });
  const user = { ...entry('client-certificate', `${pair}.crt`), ...entry('client-key', `${pair}.key`) };
  const cluster = { ...entry('certificate-authority', ca), server: `https://127.0.0.1:${port}` };
  const document = {
    apiVersion: 'v1',
    clusters: [{ cluster, name: 'default' }],
    contexts: [{ context: { cluster: 'default', user: 'default' }, name: 'default' }],
    'current-context': 'default',
    kind: 'Config',
    users: [{ name: 'default', user }],
  };
  return stringify(document, { lineWidth: 0, indentSeq: false });
}

function encryptionConfig() {
  const aescbc = { keys: [{ name: 'aescbckey', secret: randomBytes(32).toString('base64') }] };
  const resources = [{ resources: ['secrets'], providers: [{ aescbc }, { identity: {} }] }];
  return JSON.stringify({ kind: 'EncryptionConfiguration', apiVersion: 'apiserver.config.k8s.io/v1', resources });
}

export const encryptsSecrets = P === 'rke2' || Boolean(flags['secrets-encryption']);

export function ensurePki() {
  const ensure = (path, make) => existsSync(path) || write(path, make());
  for (const [file, name] of Object.entries(AUTHORITIES)) {
    ensure(tls(`${file}.key`), newKey);
    const key = read(tls(`${file}.key`));
    ensure(tls(`${file}.crt`), () => certify({ key, name: `${name}-ca@${unixTime()}`, days: 3650 }));
  }
  for (const file of ['client-ca', 'server-ca']) write(tls(`${file}.nochain.crt`), read(tls(`${file}.crt`)), 0o644);
  ensure(tls('service.key'), newKey);
  write(tls('service.current.key'), read(tls('service.key')));
  ensure(inServer('cred/ipsec.psk'), () => `${randomBytes(48).toString('hex')}\n`);
  if (encryptsSecrets) ensure(inServer('cred/encryption-config.json'), encryptionConfig);

  for (const [file, leaf] of Object.entries(LEAVES)) {
    if (willDo(file, leaf)) continue;
    const { key, cert } = issue(leaf, readIfPresent(tls(`${file}.key`)));
    write(tls(`${file}.key`), key);
    write(tls(`${file}.crt`), cert, 0o644);
    log.info(`certificate CN=${leaf.name} signed by ${leaf.ca}`);
  }
  for (const user of ['admin', 'supervisor', 'controller', 'scheduler']) {
    write(inServer(`cred/${user}.kubeconfig`), kubeconfig({ ca: tls('server-ca.crt'), pair: tls(`client-${user}`) }));
  }
}
