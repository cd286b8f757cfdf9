import type { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { formatUrl, isLoopback, isWildcard, parseUrl } from '../../distributions/host/urls.js';
import { findingsOf, RefloatError, type Finding } from '../../model/errors.js';
import type { Host, Target } from '../../model/resources.js';
import { readHostFiles } from '../etcd/certificates.js';
import { discoverServer } from '../hosts/discovery.js';
import { readKubeconfig, type Credentials } from '../kubernetes/kubeconfig.js';
import { parseCertificates, validityOf } from '../local/pem.js';
import { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';
import { locateOn } from './inventory.js';

/** Every API server's certificate has this name. */
const CERTAIN_NAME = 'kubernetes';

export interface AdminKubeconfig {
  /** The server that it was read from. */
  host: string;
  server: string;
  /** When its client certificate ends. */
  notAfter?: string;
  /** Holds a key. */
  document: object;
  /** Why earlier servers gave none. */
  passedOver: Finding[];
}

export const hostnameOf = (url: string): string =>
  URL.canParse(url) ? new URL(url).hostname.replace(/^\[|\]$/g, '') : '';

/** `wanted` is a URL, HOST:PORT or HOST. `own` is the kubeconfig's, and `port` is where the API server listens. */
export function chooseServerUrl(wanted: string | undefined, own: string, address: string, port: string): string {
  if (wanted?.includes('://')) return wanted;
  if (wanted !== undefined) return `https://${wanted}${/:\d+$/.test(wanted) ? '' : `:${port}`}`;
  const isLocal = isLoopback(hostnameOf(own)) || isWildcard(hostnameOf(own));
  return isLocal ? formatUrl({ scheme: 'https', host: address, port }) : own;
}

export function renderKubeconfig(name: string, { server, ca, cert, key }: Credentials, api?: X509Certificate): object {
  const data = (pem: string): string => Buffer.from(pem).toString('base64');
  const hostname = hostnameOf(server);
  // Go, unlike OpenSSL, never falls back on the subject.
  const matches = isIP(hostname) ? api?.checkIP(hostname) : api?.checkHost(hostname, { subject: 'never' });
  const cluster = {
    server,
    ...(!matches && { 'tls-server-name': CERTAIN_NAME }),
    'certificate-authority-data': data(ca),
  };
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster }],
    users: [{ name, user: { 'client-certificate-data': data(cert), 'client-key-data': data(key) } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
}

/** Nothing from a server that runs etcd alone. */
async function readFrom(
  shell: HostShell,
  host: Host,
  { name, layout }: Target,
  wanted: string | undefined,
): Promise<Omit<AdminKubeconfig, 'passedOver'> | undefined> {
  const found = await discoverServer(shell, host, layout);
  const api = found.kubernetes?.api;
  if (api === undefined) return undefined;
  const [credentials, { apiCertificate = '' }] = await Promise.all([
    readKubeconfig(shell, api.kubeconfig),
    locateOn(shell, layout, found),
  ]);
  const [presented] = parseCertificates((await readHostFiles(shell, [apiCertificate])).get(apiCertificate) ?? '');
  const server = chooseServerUrl(wanted, credentials.server, host.spec.address, parseUrl(api.url)?.port ?? '6443');
  return {
    host: shell.host,
    server,
    notAfter: validityOf(api.kubeconfig, credentials.cert)?.notAfter,
    document: renderKubeconfig(name, { ...credentials, server }, presented),
  };
}

/** From the first server that gives one. It reads only files, so it works while the cluster is down. */
export async function adminKubeconfig(target: Target, server?: string): Promise<AdminKubeconfig> {
  const { cluster, layout } = target;
  if (cluster.kind !== 'Cluster') {
    const message = `${target.name} is an EtcdCluster, which has no kubeconfig.`;
    throw new RefloatError({ code: 'NOT_SUPPORTED', message, remedy: 'Name a Cluster.' });
  }
  const wanted = server ?? cluster.spec.controlPlane.endpoint;
  const hosts = target.hosts.filter(({ metadata }) => layout.external?.controlPlane.includes(metadata.name) ?? true);
  const passedOver: Finding[] = [];
  const pool = new SshPool();
  try {
    for (const host of hosts) {
      try {
        const found = await readFrom(pool.shell(host), host, target, wanted);
        if (found) return { ...found, passedOver };
      } catch (error) {
        passedOver.push(...findingsOf(error, host.metadata.name));
      }
    }
  } finally {
    await pool.close();
  }
  if (passedOver.length > 0) throw new RefloatError(passedOver);
  const message = 'No host of the file runs an API server.';
  throw new RefloatError({ code: 'SERVER_NOT_FOUND', message, remedy: 'Add a Host for one that does.' });
}
