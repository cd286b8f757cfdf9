import type { ClientEndpoint } from '../../../model/member.js';
import type { EtcdOverrides } from '../../../model/resources.js';
import { isOn } from './etcd-options.js';
import { formatUrl, isLoopback, isWildcard, parseUrl, splitUrls } from '../../host/urls.js';
import { baseName, folderOf } from '../../host/values.js';

type Flags = Record<string, string>;
type KeyPair = { certFile: string; keyFile: string };

/** Of the URLs that etcd listens on, the one to dial from its host. Loopback is best: no firewall is in the way. */
export function dialledUrl(listenUrls: string[]): string | undefined {
  const urls = listenUrls
    .flatMap((url) => parseUrl(url) ?? [])
    .map((url) => (isWildcard(url.host) || url.host === 'localhost' ? { ...url, host: '127.0.0.1' } : url));
  const best = urls.find(({ host }) => isLoopback(host)) ?? urls[0];
  return best && formatUrl(best);
}

/** The client certificates that installers leave beside the server's. */
function installedPairs(serverCert: string): KeyPair[] {
  const folder = folderOf(serverCert);
  const kubesprayHost = /^member-(.+)\.pem$/.exec(baseName(serverCert))?.[1];
  if (kubesprayHost !== undefined) {
    const stems = ['admin', 'node'].map((role) => `${folder}/${role}-${kubesprayHost}`);
    return stems.map((stem) => ({ certFile: `${stem}.pem`, keyFile: `${stem}-key.pem` }));
  }
  if (baseName(serverCert) !== 'server.crt') return [];
  // etcdadm's two, then kubeadm's.
  const stems = ['etcdctl-etcd-client', 'apiserver-etcd-client', 'healthcheck-client'].map(
    (name) => `${folder}/${name}`,
  );
  return stems.map((stem) => ({ certFile: `${stem}.crt`, keyFile: `${stem}.key` }));
}

function keyPairs(flags: Flags, overrides: EtcdOverrides): KeyPair[] {
  const own = (prefix: string): Partial<KeyPair> => ({
    certFile: flags[`${prefix}cert-file`],
    keyFile: flags[`${prefix}key-file`],
  });
  const pairs = [
    { certFile: overrides.certFile, keyFile: overrides.keyFile },
    ...installedPairs(flags['cert-file'] ?? ''),
    ...['client-', '', 'peer-client-', 'peer-'].map(own),
  ].filter((pair): pair is KeyPair => pair.certFile !== undefined && pair.keyFile !== undefined);
  return pairs.filter((pair, index) => pairs.findIndex(({ certFile }) => certFile === pair.certFile) === index);
}

function serverAuthority(flags: Flags, dataDir: string): string | undefined {
  if (flags['cert-file'] === undefined && isOn(flags['auto-tls'])) return `${dataDir}/fixtures/client/cert.pem`;
  return flags['trusted-ca-file'] ?? flags['peer-trusted-ca-file'];
}

export function clientEndpoint(url: string, flags: Flags, dataDir: string, overrides: EtcdOverrides): ClientEndpoint {
  if (!url.startsWith('https:')) return { url };
  const lists = ['advertise-client-urls', 'listen-client-urls', 'initial-advertise-peer-urls'].map(
    (flag) => flags[flag] ?? '',
  );
  const hosts = splitUrls([url, ...lists].join(',')).flatMap((each) => parseUrl(each)?.host ?? []);
  const caFile = overrides.caFile ?? serverAuthority(flags, dataDir);
  return {
    url,
    tls: {
      serverNames: [...new Set([...hosts.filter((host) => !isWildcard(host)), 'localhost', '127.0.0.1'])],
      ...(caFile && { caFile }),
      keyPairs: keyPairs(flags, overrides),
    },
  };
}
