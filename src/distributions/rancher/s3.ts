import { isOn } from '../etcd/discovery/etcd-options.js';
import { readFiles, type Probe } from '../host/probe.js';
import { isKnown } from '../host/values.js';
import { lastOf, requireInstall, type Product } from './install.js';

const PREFIX = 'etcd-s3-';
const AWS_ENDPOINT = /^s3([.-][a-z0-9.-]+)?\.amazonaws\.com$/;
const KEY_VARIABLES = {
  'access-key': 'AWS_ACCESS_KEY_ID',
  'secret-key': 'AWS_SECRET_ACCESS_KEY',
  'session-token': 'AWS_SESSION_TOKEN',
};

/** The `etcd-s3-*` settings without that beginning, and with the CA as PEM. It holds secrets. */
export type S3Options = Partial<Record<string, string>>;

/** Of a Secret or a ConfigMap. */
export type Contents = Partial<Record<'data' | 'binaryData', Record<string, string>>>;

/** Where a server uploads its snapshots. It holds secrets. */
export interface ServerS3 {
  bucket: string;
  prefix?: string;
  /** Absent for AWS. */
  endpoint?: string;
  region: string;
  pathStyle?: boolean;
  credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
  ca?: string;
  skipVerify: boolean;
}

/** Each word is a PEM file in base64, or the path of one. */
async function authoritiesIn(probe: Probe, words: string[]): Promise<string> {
  const inline = words
    .map((word) => Buffer.from(word, 'base64').toString())
    .filter((pem) => pem.includes('-----BEGIN'));
  const paths = words.filter((word) => word.startsWith('/'));
  return [...inline, ...(await readFiles(probe, paths)).flat().map(({ text = '' }) => text)].join('\n');
}

/** Undefined unless the server has `etcd-s3` on. */
export async function readS3Options(name: Product['name'], probe: Probe): Promise<S3Options | undefined> {
  const { options, variables } = await requireInstall({ name, packagedManifests: [] }, probe, 'server');
  if (!isOn(lastOf(options, 'etcd-s3'))) return undefined;
  const flags = [...options.keys()].filter((flag) => flag.startsWith(PREFIX));
  const found: S3Options = Object.fromEntries(flags.map((flag) => [flag.slice(PREFIX.length), lastOf(options, flag)]));
  for (const [option, variable] of Object.entries(KEY_VARIABLES)) {
    const value = variables.get(variable);
    if (isKnown(value)) found[option] ??= value;
  }
  return { ...found, 'endpoint-ca': await authoritiesIn(probe, found['endpoint-ca']?.split(' ') ?? []) };
}

/** From the `data` of the Secret that `etcd-s3-config-secret` names. */
export function optionsInSecret(data: Record<string, string>): S3Options {
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [key.replace(PREFIX, ''), Buffer.from(value, 'base64').toString()]),
  );
}

/** Adds every value of the ConfigMap that the Secret's `etcd-s3-endpoint-ca-name` names, whatever its key. */
export function withAuthoritiesIn({ data = {}, binaryData = {} }: Contents, options: S3Options): S3Options {
  const decoded = Object.values(binaryData).map((value) => Buffer.from(value, 'base64').toString());
  const bundles = [options['endpoint-ca'], ...Object.values(data), ...decoded];
  return { ...options, 'endpoint-ca': bundles.filter(Boolean).join('\n') };
}

export function serverS3From(options: S3Options): ServerS3 | undefined {
  const { bucket, folder, endpoint, region, 'access-key': accessKeyId, 'secret-key': secretAccessKey } = options;
  if (!bucket) return undefined;
  const isAws = !endpoint || AWS_ENDPOINT.test(endpoint);
  const lookup = options['bucket-lookup-type']?.toLowerCase();
  const sessionToken = options['session-token'] || undefined;
  return {
    bucket,
    prefix: folder,
    endpoint: isAws ? undefined : `${isOn(options.insecure) ? 'http' : 'https'}://${endpoint}`,
    region: region || 'us-east-1',
    pathStyle: lookup === 'path' || (lookup !== 'dns' && !isAws && !endpoint.includes('aliyun')),
    credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
    ca: options['endpoint-ca'] || undefined,
    skipVerify: isOn(options['skip-ssl-verify']),
  };
}
