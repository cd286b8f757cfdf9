import type { ServerS3 } from '../../../distributions/rancher/s3.js';
import { findingsOf, type Finding } from '../../../model/errors.js';
import { isListed, newestFirst, type HostSnapshot } from '../../../model/host-snapshot.js';
import type { KubernetesSettings, Layout } from '../../../model/kubernetes.js';
import type { Host } from '../../../model/resources.js';
import type { S3Spec } from '../../../model/spec/store.js';
import { discoverServer } from '../../hosts/discovery.js';
import { KubernetesApi } from '../../kubernetes/api.js';
import { persist } from '../../patience.js';
import type { SshPool } from '../../ssh/pool.js';
import { listBucket, s3On } from './buckets.js';
import { filesOn } from './files.js';
import { OBJECTS_PATH, snapshotsInObjects } from './objects.js';
import { API_WAIT_MS, within } from './within.js';

/** For a folder on a hung mount. */
const FOLDER_WAIT_MS = 15_000;
const BUCKET_WAIT_MS = 10_000;

export interface Search {
  hosts: Host[];
  layout: Layout;
  /** How long a host may stay out of reach. */
  patienceMs?: number;
  /** By host, from a caller that has discovered them already. */
  known?: Map<string, KubernetesSettings | undefined>;
  /** The store's bucket, whose keys serve where the servers have none for the same endpoint. */
  s3?: S3Spec;
}

export interface Found {
  /** Newest first. */
  snapshots: HostSnapshot[];
  /** Of the hosts whose files could not be listed and, with no `host`, of their bucket. */
  problems: Finding[];
  apiAnswered: boolean;
}

/** Each folder once, however many servers upload to it. */
async function inBuckets(
  uploads: ServerS3[],
  store: S3Spec | undefined,
  hostsByNode: Map<string, string>,
  problems: Finding[],
): Promise<{ folder: string; snapshots: HostSnapshot[] }[]> {
  const distinct = new Map(uploads.map((one) => [JSON.stringify([one.endpoint, one.bucket, one.prefix]), one]));
  const listings = [...distinct.values()].map((one) =>
    within(listBucket(one, store, hostsByNode), BUCKET_WAIT_MS, `s3://${one.bucket}`).catch((error: unknown) => {
      problems.push(...findingsOf(error));
      return [];
    }),
  );
  return (await Promise.all(listings)).flat();
}

/** Lists each server's snapshot folder and bucket, and then what any API server knows besides. It changes nothing. */
export async function findHostSnapshots(pool: SshPool, search: Search): Promise<Found> {
  const { hosts, layout, known, patienceMs = 0 } = search;
  const problems: Finding[] = [];
  const ask = <T>(host: Host, question: () => Promise<T>): Promise<T | undefined> =>
    persist(question, patienceMs).catch((error: unknown) => {
      problems.push(...findingsOf(error).map((finding) => ({ ...finding, host: host.metadata.name })));
      return undefined;
    });

  const servers = hosts.map((host) => {
    const shell = pool.shell(host);
    const discover = async (): Promise<KubernetesSettings | undefined> =>
      known?.get(shell.host) ?? (await discoverServer(shell, host, layout)).kubernetes;
    const discovering = ask(host, discover);
    return {
      host,
      shell,
      discovering,
      uploading: discovering.then((found) => found && ask(host, () => s3On(shell, host, layout))),
    };
  });
  const objects = await Promise.any(
    servers.map(async ({ shell, discovering }) => {
      const api = (await discovering)?.api;
      if (api === undefined) throw new Error('It has no API server');
      return within(new KubernetesApi(shell, api).list<unknown>(OBJECTS_PATH), API_WAIT_MS, api.url);
    }),
  ).catch(() => undefined);

  const settings = await Promise.all(servers.map(({ discovering }) => discovering));
  const hostOfNode = (node: string): string =>
    servers[settings.findIndex((one) => one?.nodeName === node)]?.shell.host ?? node;
  const told = snapshotsInObjects(objects ?? [], hostOfNode);

  const listed = new Map<string | undefined, HostSnapshot[]>();
  await Promise.all(
    servers.map(async ({ host, shell }, index) => {
      const folder = settings[index]?.snapshotDir;
      if (folder === undefined) return;
      const paths = told.flatMap((one) => (one.host === shell.host && one.path) || []);
      const files = await ask(host, () => within(filesOn(shell, folder, paths), FOLDER_WAIT_MS, folder));
      if (files) listed.set(shell.host, files);
    }),
  );

  const hostsByNode = new Map(
    settings.flatMap((one) => (one ? [[one.nodeName, hostOfNode(one.nodeName)] as const] : [])),
  );
  const uploads = (await Promise.all(servers.map(({ uploading }) => uploading))).flatMap((one) => one ?? []);
  const buckets = await inBuckets(uploads, search.s3, hostsByNode, problems);
  const isInListedBucket = ({ name, location }: HostSnapshot): boolean =>
    buckets.some(({ folder }) => location === folder + name);

  // A host's or bucket's own word outranks the objects, which lag, and which a restore takes back in time.
  const all = [
    ...servers.flatMap(({ shell }) => listed.get(shell.host) ?? []),
    ...buckets.flatMap(({ snapshots }) => snapshots),
    ...told.filter((one) => !listed.has(one.host) && !isInListedBucket(one)),
  ];
  const distinct = new Map(all.filter(isListed).map((one) => [one.location, one]));
  return { snapshots: newestFirst([...distinct.values()]), problems, apiAnswered: objects !== undefined };
}
