import { RefloatError } from '../../model/errors.js';
import type { Leads } from '../distribution.js';
import { discover as discoverStandalone } from '../etcd/discovery/discover.js';
import { flagsIn } from '../host/flags.js';
import { readFiles, type HostFile, type Probe } from '../host/probe.js';
import { isLoopback, parseUrl, placeOf, splitUrls, type UrlParts } from '../host/urls.js';
import { KUBERNETES_DIR, readKubelet } from './discover.js';
import { findStaticPod, type StaticPod } from './static-pod.js';

const serverIn = ({ text = '' }: HostFile): Leads['endpoint'] =>
  placeOf(/\bserver"?:\s*["']?(https:[^\s"',}]+)/.exec(text)?.[1] ?? '');

const urlsIn = (pod: StaticPod, flag: string): UrlParts[] =>
  splitUrls(flagsIn(pod.args).get(flag) ?? '').flatMap((url) => parseUrl(url) ?? []);

/** Otherwise a loopback address with no pod behind it is a stacked etcd whose manifest has been moved away. */
async function hasUnitAt(probe: Probe, urls: UrlParts[]): Promise<boolean> {
  try {
    const own = parseUrl((await discoverStandalone(probe, {})).client.url);
    return urls.some(({ scheme, port }) => scheme === own?.scheme && port === own.port);
  } catch (error) {
    const code = error instanceof RefloatError ? error.findings[0]?.code : undefined;
    if (!code?.startsWith('ETCD_')) throw error;
    return code !== 'ETCD_NOT_FOUND';
  }
}

async function externalEtcd(probe: Probe, api: StaticPod, etcd?: StaticPod): Promise<string[] | undefined> {
  const urls = urlsIn(api, 'etcd-servers');
  const ownHosts = etcd ? urlsIn(etcd, 'advertise-client-urls').map(({ host }) => host) : [];
  const isLocal = urls.every(({ host }) => isLoopback(host) || ownHosts.includes(host));
  const isStacked = isLocal && (etcd !== undefined || !(await hasUnitAt(probe, urls)));
  return isStacked ? undefined : urls.map(({ host }) => host);
}

export async function leads(probe: Probe): Promise<Leads> {
  const [{ nodeName, manifests }, [[authority] = [], ...kubeconfigs]] = await Promise.all([
    readKubelet(probe),
    readFiles(
      probe,
      ['pki/ca.crt', 'admin.conf', 'kubelet.conf'].map((file) => `${KUBERNETES_DIR}/${file}`),
    ),
  ]);
  const joined = kubeconfigs
    .flat()
    .flatMap((file) => serverIn(file) ?? [])
    .filter(({ host }) => !isLoopback(host));
  const api = findStaticPod(manifests, 'kube-apiserver');
  return {
    nodeName,
    authority: authority?.text,
    addresses: [flagsIn(api?.args ?? []).get('advertise-address') ?? []].flat(),
    servers: joined.map(({ host }) => host),
    endpoint: joined[0],
    externalEtcd: api && (await externalEtcd(probe, api, findStaticPod(manifests, 'etcd'))),
  };
}
