// The bucket to which RKE2 or k3s uploads. Its keys are read here, and go into no result.
import {
  optionsInSecret,
  readS3Options,
  serverS3From,
  withAuthoritiesIn,
  type Contents,
  type S3Options,
  type ServerS3,
} from '../../../distributions/rancher/s3.js';
import { RefloatError } from '../../../model/errors.js';
import { snapshotInBucket, type HostSnapshot } from '../../../model/host-snapshot.js';
import type { Layout } from '../../../model/kubernetes.js';
import type { Host } from '../../../model/resources.js';
import type { S3Spec } from '../../../model/spec/store.js';
import { keyOf } from '../../../model/store-url.js';
import { discoverServer, withProbe } from '../../hosts/discovery.js';
import { KubernetesApi } from '../../kubernetes/api.js';
import type { HostShell } from '../../ssh/shell.js';
import { accessOf, Bucket, type Access } from '../../store/s3/bucket.js';
import { S3Shelf } from '../../store/s3/s3-shelf.js';
import { API_WAIT_MS, within } from './within.js';

const SETTINGS = "the servers' etcd-s3 settings";

async function secretOn(shell: HostShell, host: Host, layout: Layout, name: string): Promise<S3Options> {
  const api = (await discoverServer(shell, host, layout)).kubernetes?.api;
  if (api === undefined) return {};
  const client = new KubernetesApi(shell, api);
  const read = async (kind: string, object: string): Promise<Contents> => {
    const path = `/api/v1/namespaces/kube-system/${kind}/${encodeURIComponent(object)}`;
    return JSON.parse((await within(client.send('GET', path), API_WAIT_MS, api.url)) ?? '{}') as Contents;
  };
  const options = optionsInSecret((await read('secrets', name)).data ?? {});
  const configMap = options['endpoint-ca-name'];
  return configMap ? withAuthoritiesIn(await read('configmaps', configMap).catch(() => ({})), options) : options;
}

/** Undefined if the server uploads nowhere, or if only a Secret says where and the API is down. */
export async function s3On(shell: HostShell, host: Host, layout: Layout): Promise<ServerS3 | undefined> {
  const { distribution } = layout;
  if (distribution !== 'rke2' && distribution !== 'k3s') return undefined;
  const options = await withProbe(shell, (probe) => readS3Options(distribution, probe));
  const secret = options?.['config-secret'];
  if (options?.bucket || secret === undefined) return options && serverS3From(options);
  return serverS3From(await secretOn(shell, host, layout, secret).catch(() => ({})));
}

const originOf = (endpoint: string | undefined): string | undefined =>
  endpoint && URL.canParse(endpoint) ? new URL(endpoint).origin : endpoint;

/** A server's own keys, or else the store's. No key goes to an endpoint that it was not made for. */
export async function accessTo(server: ServerS3, store: S3Spec | undefined): Promise<Access> {
  if (server.credentials) return server;
  if (store && originOf(store.endpoint) === originOf(server.endpoint)) {
    const { credentials, ca } = await accessOf(store);
    return { ...server, credentials, ca: server.ca ?? ca };
  }
  if (server.endpoint === undefined) return server;
  throw new RefloatError({
    code: 'STORE_CREDENTIALS_MISSING',
    message: `The servers upload snapshots to ${server.endpoint}, and their settings hold no keys for it.`,
    remedy: 'Give spec.backup.store.s3 that endpoint, with keys that may read their bucket.',
  });
}

export function bucketOf(server: ServerS3, store: S3Spec | undefined): Bucket {
  return new Bucket({ bucket: server.bucket, endpoint: server.endpoint }, () => accessTo(server, store), SETTINGS);
}

/** The snapshots in a server's folder, and the URL that they all begin with. */
export async function listBucket(
  server: ServerS3,
  store: S3Spec | undefined,
  hostsByNode: Map<string, string>,
): Promise<{ folder: string; snapshots: HostSnapshot[] }> {
  const shelf = new S3Shelf(bucketOf(server, store), keyOf(server.prefix));
  const snapshots = [...(await shelf.list())].flatMap(
    ([file, { size }]) => snapshotInBucket(shelf.placeOf(file), size, hostsByNode) ?? [],
  );
  return { folder: shelf.placeOf(''), snapshots };
}
