import { setTimeout as sleep } from 'node:timers/promises';
import { findingsOf, RefloatError, type Finding } from '../../../model/errors.js';
import { isListed, newestFirst, type HostSnapshot } from '../../../model/host-snapshot.js';
import type { KubernetesSettings, Layout } from '../../../model/kubernetes.js';
import type { Host } from '../../../model/resources.js';
import { discoverServer } from '../../hosts/discovery.js';
import { KubernetesApi } from '../../kubernetes/api.js';
import { persist } from '../../patience.js';
import type { SshPool } from '../../ssh/pool.js';
import { filesOn } from './files.js';
import { OBJECTS_PATH, snapshotsInObjects } from './objects.js';

/** An API server that has lost its etcd accepts a request, and never answers. */
const API_WAIT_MS = 4000;
/** For a folder on a hung mount. */
const FOLDER_WAIT_MS = 15_000;

export interface Search {
  hosts: Host[];
  layout: Layout;
  /** How long a host may stay out of reach. */
  patienceMs?: number;
  /** By host, from a caller that has discovered them already. */
  known?: Map<string, KubernetesSettings | undefined>;
}

export interface Found {
  /** Newest first. */
  snapshots: HostSnapshot[];
  /** Of the hosts whose files could not be listed. */
  problems: Finding[];
  apiAnswered: boolean;
}

function within<T>(work: Promise<T>, waitMs: number, what: string): Promise<T> {
  const late = sleep(waitMs, undefined, { ref: false }).then(() => {
    const message = `${what} gave no answer within ${waitMs / 1000} s.`;
    throw new RefloatError({ code: 'SNAPSHOT_UNREADABLE', message, remedy: 'Check the disk that holds it.' });
  });
  return Promise.race([work, late]);
}

/** Lists each server's snapshot folder, and then what any API server knows besides. It changes nothing. */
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
    return { host, shell, discovering: ask(host, discover) };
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

  // A host's own word outranks the objects, which lag, and which a restore takes back in time.
  const all = [
    ...servers.flatMap(({ shell }) => listed.get(shell.host) ?? []),
    ...told.filter(({ host }) => !listed.has(host)),
  ];
  const distinct = new Map(all.filter(isListed).map((one) => [one.location, one]));
  return { snapshots: newestFirst([...distinct.values()]), problems, apiAnswered: objects !== undefined };
}
