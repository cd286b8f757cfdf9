import { createPrivateKey, type X509Certificate } from 'node:crypto';
import { checkServerIdentity, createSecureContext, rootCertificates } from 'node:tls';
import type { ConnectionOptions, PeerCertificate } from 'node:tls';
import { ChannelCredentials } from '@grpc/grpc-js';
import { messageOf } from '../../model/errors.js';
import type { ClientEndpoint } from '../../model/member.js';
import type { ClientSpec } from '../../model/resources.js';
import { parseCertificates } from '../local/pem.js';
import { resolveReference } from '../local/references.js';
import type { HostShell } from '../ssh/shell.js';
import { readHostFiles } from './certificates.js';
import { tlsFailed, type Place } from './failures.js';

const CACHE_MS = 30_000;
const CLIENT_USAGES = ['1.3.6.1.5.5.7.3.2', '2.5.29.37.0'];

type HostTls = NonNullable<ClientEndpoint['tls']>;
type Identity = { cert: string; key: string; commonName?: string } | { lack: string };

export interface ClientTls {
  credentials: ChannelCredentials;
  /** The same, for what etcd serves over plain HTTP. */
  socketOptions: ConnectionOptions;
  /** The user that etcd takes the client certificate to name. */
  commonName?: string;
  /** Why there is no client certificate. Only some servers ask for one. */
  noCertificate?: string;
}

/** Lets a member be polled many times a second. Keys stay in memory, and only this long. */
const cache = new Map<string, ClientTls>();

/** `forget` is given when this is an earlier call's result, which may have gone stale. */
export async function clientTls(
  shell: HostShell,
  endpoint: ClientEndpoint,
  spec: ClientSpec | undefined,
): Promise<ClientTls & { forget?: () => void }> {
  const key = JSON.stringify([shell.route, endpoint, spec]);
  const forget = (): void => void cache.delete(key);
  const cached = cache.get(key);
  if (cached) return { ...cached, forget };

  const loaded = await load(shell, endpoint, spec);
  cache.set(key, loaded);
  setTimeout(forget, CACHE_MS).unref();
  return loaded;
}

async function load(shell: HostShell, endpoint: ClientEndpoint, spec: ClientSpec = {}): Promise<ClientTls> {
  const place = { host: shell.host, url: endpoint.url };
  const onHost = endpoint.tls ?? { serverNames: [], keyPairs: [] };
  const publicFiles = await readHostFiles(shell, [
    ...(spec.ca || onHost.caFile === undefined ? [] : [onHost.caFile]),
    ...(spec.ca && spec.cert ? [] : onHost.keyPairs.map(({ certFile }) => certFile)),
  ]);
  const ca = await trusted(place, spec, onHost, publicFiles);
  const identity = spec.cert || spec.key ? await givenPair(place, spec) : await firstPair(shell, onHost, publicFiles);

  const names = [...new Set([...onHost.serverNames, addressOf(endpoint.url).hostname])];
  const pair = 'lack' in identity ? {} : { cert: identity.cert, key: identity.key };
  try {
    // Like Go, trust whatever is in the CA file, whether or not it is a root.
    const secureContext = createSecureContext({ ca, ...pair, allowPartialTrustChain: true });
    const verify = { checkServerIdentity: (_name: string, given: PeerCertificate) => checkNames(names, given) };
    return {
      credentials: ChannelCredentials.createFromSecureContext(secureContext, verify),
      socketOptions: { secureContext, ...verify },
      ...('lack' in identity ? { noCertificate: identity.lack } : { commonName: identity.commonName }),
    };
  } catch (error) {
    throw tlsFailed(place, `the client certificate cannot be used (${messageOf(error)})`);
  }
}

export function addressOf(url: string): { hostname: string; port: number; secure: boolean } {
  const { hostname, port, protocol } = new URL(url);
  const secure = protocol === 'https:';
  return { hostname: hostname.replace(/^\[|\]$/g, ''), port: Number(port || (secure ? 443 : 80)), secure };
}

function checkNames(names: string[], certificate: PeerCertificate): Error | undefined {
  if (names.some((name) => checkServerIdentity(name, certificate) === undefined)) return undefined;
  return new Error(`the certificate is for ${certificate.subjectaltname ?? 'no name'}, not for ${names.join(' or ')}`);
}

async function trusted(place: Place, spec: ClientSpec, onHost: HostTls, files: Map<string, string>): Promise<string[]> {
  const pems = (text = ''): string[] => parseCertificates(text).map((certificate) => certificate.toString());
  const source = spec.ca ? 'spec.client.ca' : onHost.caFile;
  // With no CA named, the host's own certificates stand for themselves: SSH has vouched for them.
  if (source === undefined) return [...rootCertificates, ...[...files.values()].flatMap((text) => pems(text))];

  const found = pems(spec.ca ? await resolveReference(spec.ca, source, place.host) : files.get(source));
  if (found.length === 0) throw tlsFailed(place, `no CA certificate can be read from ${source}`);
  return found;
}

async function givenPair(place: Place, spec: ClientSpec): Promise<Identity> {
  if (!spec.cert || !spec.key) throw tlsFailed(place, 'spec.client has only one of cert and key');
  const cert = await resolveReference(spec.cert, 'spec.client.cert', place.host);
  const key = await resolveReference(spec.key, 'spec.client.key', place.host);
  const fault = certificateFault(cert) ?? keyFault(cert, key);
  if (fault !== undefined) throw tlsFailed(place, `spec.client.cert ${fault}`);
  return identityOf(cert, key);
}

/** A key leaves the host only once its certificate is known to be fit. */
async function firstPair(shell: HostShell, { keyPairs }: HostTls, files: Map<string, string>): Promise<Identity> {
  const faults: string[] = [];
  for (const { certFile, keyFile } of keyPairs) {
    const cert = files.get(certFile);
    if (!cert) continue;
    let fault = certificateFault(cert);
    if (fault === undefined) {
      const key = (await readHostFiles(shell, [keyFile])).get(keyFile) ?? '';
      fault = keyFault(cert, key);
      if (fault === undefined) return identityOf(cert, key);
    }
    faults.push(`${certFile} ${fault}`);
  }
  return { lack: faults.length === 0 ? 'none was found on the host' : faults.join(', and ') };
}

function leafOf(pem: string): X509Certificate | undefined {
  return parseCertificates(pem)[0];
}

function certificateFault(pem: string): string | undefined {
  const leaf = leafOf(pem);
  if (!leaf) return 'holds no PEM certificate';
  const [from, to] = [new Date(leaf.validFrom), new Date(leaf.validTo)];
  if (to.getTime() < Date.now()) return `expired at ${to.toISOString()}`;
  if (from.getTime() > Date.now()) return `is not valid until ${from.toISOString()}`;
  // Node's `keyUsage` is the extended key usage. A certificate without one may do anything.
  const usages = leaf.keyUsage as string[] | undefined;
  return usages && !usages.some((usage) => CLIENT_USAGES.includes(usage)) ? 'is not for client use' : undefined;
}

function keyFault(cert: string, key: string): string | undefined {
  try {
    // With a passphrase given, OpenSSL cannot stop to ask for one.
    const matches = leafOf(cert)?.checkPrivateKey(createPrivateKey({ key, passphrase: '' }));
    return matches ? undefined : 'does not match its key';
  } catch {
    return 'has no readable, unencrypted key';
  }
}

function identityOf(cert: string, key: string): Identity {
  return { cert, key, commonName: /^CN=(.*)$/m.exec(leafOf(cert)?.subject ?? '')?.[1] };
}
