import { posix } from 'node:path';
import { authorityFiles } from '../../distributions/etcd/rebuilding.js';
import { distributionOf } from '../../distributions/index.js';
import { textIn, type Files } from '../../distributions/rebuilding.js';
import { findingsOf } from '../../model/errors.js';
import type { Layout } from '../../model/kubernetes.js';
import type { AnyCluster, Host } from '../../model/resources.js';
import type { SavedServer, Site } from '../../model/site/site.js';
import { listOf } from '../../model/units.js';
import { withProbe } from '../hosts/discovery.js';
import { resolveReference } from '../local/references.js';
import { persist } from '../patience.js';
import { keysOnWorker } from '../pki/find-authority.js';
import { keyMatches } from '../pki/matching.js';
import type { SshPool } from '../ssh/pool.js';
import type { Companions } from '../store/store.js';
import { packSecrets, type Secrets } from './archive.js';
import { readWholeFiles } from './read-files.js';

const PATIENCE_MS = 5000;
/** A host with a hung disk must not cost the cluster its backup. */
const READ_LIMIT_MS = 60_000;

export interface SiteRequest {
  site: Site;
  layout: Layout;
  /** The servers that could not be looked at. */
  unseen: string[];
}

/** In words, for the manifest. */
export interface Kept {
  secrets: string[];
  missing: string[];
}

async function readServer(
  pool: SshPool,
  request: SiteRequest,
  server: SavedServer,
  more: string[],
): ReturnType<typeof readWholeFiles> {
  const host = (request.site.documents as Host[]).find(
    ({ kind, metadata }) => kind === 'Host' && metadata.name === server.host,
  )!;
  const shell = pool.shell(host);
  const signal = AbortSignal.timeout(READ_LIMIT_MS);
  const reading = persist(async () => {
    const paths = await withProbe(shell, (probe) => distributionOf(request.layout).rebuilding.keeps(server, probe));
    return readWholeFiles(shell, [...paths, ...more], signal);
  }, PATIENCE_MS);
  const late = new Promise<never>((_, reject) =>
    signal.addEventListener('abort', () => reject(signal.reason as Error)),
  );
  return Promise.race([reading, late]);
}

/** Every private key among the saved files, and the worker's. */
export function keysIn({ hosts, authorityKeys }: Secrets): string[] {
  const texts = [...hosts.values()].flatMap((files) => [...files.keys()].flatMap((path) => textIn(files, path) ?? []));
  return [...new Set([...authorityKeys, ...texts.filter((text) => text.includes('PRIVATE KEY-----'))])];
}

/** RKE2 and k3s keep their CAs inside each snapshot. */
function authoritiesWithoutKey({ site, layout }: SiteRequest, secrets: Secrets): string[] {
  if (distributionOf(layout).token) return [];
  const keys = keysIn(secrets);
  const lacking = site.servers.flatMap(({ host, etcd, kubernetes }) =>
    [...(etcd ? authorityFiles(etcd) : []), ...(kubernetes ? [kubernetes.caFile] : [])].filter((path) => {
      const cert = textIn(secrets.hosts.get(host) ?? (new Map() as Files), path);
      return cert !== undefined && !keys.some((key) => keyMatches(cert, key));
    }),
  );
  return [...new Set(lacking)];
}

/** The entries of `backup.include` that gave no file. One may be meant for some of the servers only. */
export function includedInVain(include: string[], found: string[]): string[] {
  const asFolder = (path: string): string => posix.normalize(`${path}/`);
  return include.filter((path) => !found.some((file) => asFolder(file).startsWith(asFolder(path))));
}

/** Reads what is kept beside a snapshot. Whatever cannot be had is noted, and never fails the backup. */
export async function gatherSite(
  pool: SshPool,
  cluster: AnyCluster,
  request: SiteRequest,
  encrypts: boolean,
): Promise<Companions & { kept: Kept }> {
  const { site, layout, unseen } = request;
  const { rebuilding } = distributionOf(layout);
  const siteText = `${JSON.stringify(site, undefined, 2)}\n`;
  const named = [...new Set(site.servers.flatMap((server) => rebuilding.secrets(server) ?? []))];
  const missing = unseen.length > 0 ? [`the settings of ${listOf(unseen)}, which could not be looked at`] : [];
  if (!encrypts) {
    const what = named[0] ?? "the servers' own files";
    return {
      site: siteText,
      kept: { secrets: [], missing: [...missing, `${what}, since backup.encryption is not set`] },
    };
  }

  const secrets: Secrets = { hosts: new Map(), authorityKeys: [] };
  const include = cluster.spec.backup?.include ?? [];
  const found: string[] = [];
  const noting = (what: string) => (error: unknown) =>
    void missing.push(`${what}: ${findingsOf(error)[0]?.message.replace(/\.$/, '')}`);
  await Promise.all([
    ...site.servers.map((server) =>
      readServer(pool, request, server, include).then(
        ({ files, skipped }) => {
          secrets.hosts.set(server.host, files);
          found.push(...files.keys(), ...skipped);
          if (skipped.length > 0) missing.push(`${listOf(skipped)} on ${server.host}, as unreadable or over 1 MiB`);
        },
        noting(`the files of ${server.host}`),
      ),
    ),
    ...keysOnWorker(cluster).map((reference) =>
      resolveReference(reference, 'backup.authorityKeys').then(
        (key) => secrets.authorityKeys.push(key),
        noting('a CA key'),
      ),
    ),
  ]);
  const absent = secrets.hosts.size > 0 ? includedInVain(include, found) : [];
  if (absent.length > 0) missing.push(`${listOf(absent)} of backup.include, where no server has a file`);
  const keyless = authoritiesWithoutKey(request, secrets);
  if (keyless.length > 0)
    missing.push(`the key of ${listOf(keyless)}, which no server has: name it in backup.authorityKeys`);
  const kept = {
    secrets: [`the files of ${listOf([...secrets.hosts.keys()].sort())}`, ...named],
    missing: missing.sort(),
  };
  return { site: siteText, secrets: await packSecrets(secrets), kept };
}
