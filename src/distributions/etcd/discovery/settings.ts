import { RefloatError } from '../../../model/errors.js';
import type { MemberSettings } from '../../../model/member.js';
import type { EtcdOverrides } from '../../../model/resources.js';
import { clientEndpoint, dialledUrl } from './client-endpoint.js';
import { isOn, type EtcdOptions } from './etcd-options.js';
import { formatUrl, parseInitialCluster, parseUrl, splitUrls } from '../../host/urls.js';
import { isKnown, resolvePath, UNKNOWN } from '../../host/values.js';

/** What the host's disk says that etcd is given. */
export interface Configuration {
  options: EtcdOptions;
  workingDirectory: string;
  /** Why nothing could be read, as a sentence. Then etcd's defaults mean nothing, and only the spec counts. */
  unread?: string;
}

export type ConfiguredSettings = Omit<MemberSettings, 'service' | 'user' | 'binary' | 'version' | 'tools' | 'sources'>;

const DEFAULT_PEER_URL = 'http://localhost:2380';
const DEFAULT_CLIENT_URL = 'http://localhost:2379';
const DEFAULT_QUOTA_BYTES = 2 * 1024 ** 3;

const bothSides = (...flags: string[]): string[] => flags.flatMap((flag) => [flag, `peer-${flag}`]);
const CERTIFICATE_FLAGS = bothSides('cert-file', 'client-cert-file', 'trusted-ca-file');
const STAND_IN_FLAGS = [
  ...CERTIFICATE_FLAGS,
  ...bothSides('key-file', 'client-key-file', 'client-cert-auth', 'auto-tls'),
  ...[
    'client-crl-file',
    'peer-crl-file',
    'client-cert-allowed-hostname',
    'peer-cert-allowed-cn',
    'peer-cert-allowed-hostname',
  ],
  ...['experimental-peer-skip-client-san-verification', 'peer-skip-client-san-verification'],
  ...['cipher-suites', 'tls-min-version', 'tls-max-version'],
  ...['quota-backend-bytes', 'max-request-bytes', 'max-txn-ops', 'heartbeat-interval', 'election-timeout'],
].sort();

function standInFlags({ options, workingDirectory }: Configuration): Record<string, string> {
  const entries = STAND_IN_FLAGS.filter((flag) => options.has(flag)).map((flag): [string, string] => {
    const value = options.get(flag)!;
    return [flag, flag.endsWith('-file') ? resolvePath(workingDirectory, value) : value];
  });
  return Object.fromEntries(entries.filter(([, value]) => isKnown(value)));
}

/** etcd listens only on IP addresses, so a name stands for all of them. */
function listenersFor(urls: string[]): string {
  const parsed = urls.flatMap((url) => parseUrl(url) ?? []);
  const listeners = parsed.map((url) => (/^[\d.]+$|:|^localhost$/.test(url.host) ? url : { ...url, host: '0.0.0.0' }));
  return [...new Set(listeners.map(formatUrl))].join(',');
}

function advertisedPeerUrls(advertised: string, listeners: string): string {
  // Listening everywhere with nothing advertised, etcd takes the address of the default route each time it starts.
  return advertised === DEFAULT_PEER_URL && parseUrl(splitUrls(listeners)[0] ?? '')?.host === '0.0.0.0'
    ? UNKNOWN
    : advertised;
}

function refuseUnknown(found: Partial<Record<keyof EtcdOverrides, string>>, unread?: string): void {
  const missing = Object.entries(found).flatMap(([field, value]) =>
    value !== undefined && !isKnown(value) ? `etcd.${field}` : [],
  );
  if (missing.length === 0) return;
  const fields = missing.join(', ');
  throw new RefloatError({
    code: 'ETCD_SETTING_UNKNOWN',
    message:
      unread ??
      `etcd's files do not settle ${fields}: the value is computed, or relative to an unknown folder, when etcd starts.`,
    remedy: `In this Host's spec, set ${unread ? 'etcd.configFile or etcd.envFiles, or else ' : ''}${fields}.`,
  });
}

/** Applies etcd's defaults and then the spec's overrides. */
export function settingsFrom(configuration: Configuration, overrides: EtcdOverrides): ConfiguredSettings {
  const { options, workingDirectory, unread } = configuration;
  const option = (flag: string, fallback: string): string => options.get(flag) ?? (unread ? UNKNOWN : fallback);
  const knownOr = (value: string, fallback: string): string => (isKnown(value) ? splitUrls(value).join(',') : fallback);

  const ownName = option('name', 'default');
  const name = overrides.name ?? ownName;
  const dataDir = resolvePath(
    workingDirectory,
    overrides.dataDir ?? option('data-dir', `${isKnown(ownName) ? ownName : name}.etcd`),
  );
  const walSetting = overrides.walDir ?? options.get('wal-dir');
  const walDir = walSetting && resolvePath(workingDirectory, walSetting);
  const peerListeners = option('listen-peer-urls', DEFAULT_PEER_URL);
  const clientListeners = option('listen-client-urls', DEFAULT_CLIENT_URL);
  const advertised =
    overrides.peerUrls?.join(',') ??
    advertisedPeerUrls(option('initial-advertise-peer-urls', DEFAULT_PEER_URL), peerListeners);
  const clientUrl =
    overrides.clientUrl?.replace(/\/$/, '') ?? dialledUrl(splitUrls(clientListeners).filter(isKnown)) ?? UNKNOWN;
  refuseUnknown({ name, dataDir, walDir, peerUrls: advertised, clientUrl }, unread);

  const peerUrls = splitUrls(advertised);
  const clientUrls = splitUrls(knownOr(option('advertise-client-urls', DEFAULT_CLIENT_URL), clientUrl));
  const flags: Record<string, string> = {
    'listen-peer-urls': knownOr(peerListeners, listenersFor(peerUrls)),
    'initial-advertise-peer-urls': peerUrls.join(','),
    'listen-client-urls': knownOr(clientListeners, listenersFor([clientUrl])),
    'advertise-client-urls': clientUrls.join(','),
    ...standInFlags(configuration),
  };
  const alone =
    options.has('discovery') || options.has('discovery-srv') ? '' : peerUrls.map((url) => `${name}=${url}`).join(',');
  const quota = Number(flags['quota-backend-bytes'] ?? 0) || DEFAULT_QUOTA_BYTES;

  return {
    name,
    dataDir,
    ...(walDir && walDir !== `${dataDir}/member/wal` && { walDir }),
    peerUrls,
    clientUrls,
    client: clientEndpoint(clientUrl, flags, dataDir, overrides),
    initialCluster: parseInitialCluster(knownOr(option('initial-cluster', alone), '')),
    // A negative quota turns the limit off.
    quotaBytes: quota < 0 ? Number.MAX_SAFE_INTEGER : quota,
    certificateFiles: [...new Set(CERTIFICATE_FLAGS.flatMap((flag) => flags[flag] ?? []))].sort(),
    flags,
    ...(/[1-9]/.test(knownOr(option('auto-compaction-retention', '0'), '0')) && { compactsItself: true }),
    ...(isOn(options.get('force-new-cluster')) && { forcesNewCluster: true }),
  };
}
