import { createHash, randomBytes } from 'node:crypto';
import { authorityFiles } from '../../distributions/etcd/rebuilding.js';
import { formatUrl } from '../../distributions/host/urls.js';
import { folderOf } from '../../distributions/host/values.js';
import { discoveryPath, ETCD_CLIENT_FILES } from '../../distributions/kubeadm/build/configs.js';
import { staticPodsFolder } from '../../distributions/kubeadm/build/steps.js';
import { blankJoin, discoveryKubeconfig } from '../../distributions/kubeadm/join.js';
import type { ApiContact, NodesContact } from '../../model/contact.js';
import { RefloatError } from '../../model/errors.js';
import type { PlacedFile } from '../../model/host-file.js';
import type { UploadSeat } from '../../model/permit.js';
import type { EtcdCluster, Reference } from '../../model/resources.js';
import { stateDirOf } from '../../model/survey.js';
import { readHostFiles } from '../etcd/certificates.js';
import { adminOf } from '../hosted/reach.js';
import { withProbe } from '../hosts/discovery.js';
import { KubernetesApi } from '../kubernetes/api.js';
import { resolveReference } from '../local/references.js';
import { findAuthorities, signerOf, type KeyHolder } from '../pki/find-authority.js';
import type { SshPool } from '../ssh/pool.js';
import { apiAsHolder, apiAt } from './reach.js';
import { uploadSet } from './supply.js';

/** It is deleted as soon as the join ends. This is for an operation that never gets there. */
const TOKEN_LIFE_MS = 3_600_000;
const YEAR_DAYS = 365;

export interface ExternalEtcd {
  cluster: EtcdCluster;
  holders: KeyHolder[];
}

export interface EntryRequest extends Omit<UploadSeat, 'to'> {
  isServer: boolean;
  staticPods: Reference[];
  /** Absent for the founder. */
  sponsor?: NodesContact;
  etcd?: ExternalEtcd;
}

/** The token's public half. The same for every try, so that none is left behind. */
const tokenIdOf = (operation: string, host: string): string =>
  createHash('sha256').update(`${operation}/${host}`).digest('hex').slice(0, 6);

const privately = (path: string, content: string): PlacedFile => ({ path, content, mode: 0o600 });

/** What a first API server needs to be a client of an external etcd. Later ones copy it. */
export async function etcdClientFiles(pool: SshPool, { cluster, holders }: ExternalEtcd): Promise<PlacedFile[]> {
  const { host, settings } = holders[0]!;
  if (settings.client.tls === undefined) return [];
  const texts = await readHostFiles(pool.shell(host), authorityFiles(settings));
  const trust = texts.get(settings.client.tls.caFile ?? '') ?? '';
  const signer = signerOf(
    await findAuthorities(pool, cluster, holders),
    `the certificates of ${cluster.metadata.name}`,
    '',
    trust,
  );
  const { issue } = await import('../pki/authority.js');
  const subject = { commonName: 'kube-apiserver-etcd-client', names: [], days: YEAR_DAYS };
  const { cert, key } = await issue(signer, { ...subject, usages: ['client'] });
  const { caFile, certFile, keyFile } = ETCD_CLIENT_FILES;
  return [privately(caFile, trust), privately(certFile, cert), privately(keyFile, key)];
}

interface Invitation {
  server: string;
  ca: string;
  /** For a server, the files that all servers share. */
  shared?: PlacedFile[];
}

async function invitationBy(pool: SshPool, { host, isServer }: EntryRequest, sponsor: ApiContact): Promise<Invitation> {
  const theirs = pool.shell(sponsor.host);
  const api = new KubernetesApi(theirs, sponsor.api);
  const { address } = sponsor.host.spec;
  const recipe = await withProbe(theirs, (probe) =>
    blankJoin.recipe({ probe, address, get: (path) => api.send('GET', path) }, host.spec.address),
  );
  const shared = isServer ? recipe.shared : [];
  const originals = await readHostFiles(theirs, [...new Set([recipe.caFile, ...shared])]);
  const lacking = [recipe.caFile, ...shared].filter((path) => !originals.get(path));
  if (lacking.length > 0) {
    const message = `It has no ${lacking.join(', ')}, which a new node needs.`;
    throw new RefloatError({
      code: 'JOIN_IMPOSSIBLE',
      host: theirs.host,
      message,
      remedy: 'Copy that from another server.',
    });
  }

  const server = formatUrl({
    scheme: 'https',
    ...(recipe.endpoint ?? { host: address, port: String(recipe.apiPort) }),
  });
  return {
    server,
    ca: originals.get(recipe.caFile)!,
    shared: shared.map((path) => privately(path, originals.get(path)!)),
  };
}

/** A new token, with all else that the host needs of the cluster. */
async function joiningFiles(pool: SshPool, request: EntryRequest, sponsor: NodesContact): Promise<PlacedFile[]> {
  const { host, operation } = request;
  const invitation: Invitation =
    'site' in sponsor ? await adminOf(sponsor.site) : await invitationBy(pool, request, sponsor);
  const api = apiAt(pool, sponsor);
  const id = tokenIdOf(operation, host.metadata.name);
  const expires = new Date(Date.now() + TOKEN_LIFE_MS).toISOString().replace(/\.\d+/, '');
  const token = { id, secret: randomBytes(8).toString('hex'), expires };
  await api.send('DELETE', blankJoin.tokenPath(id));
  await api.send('POST', folderOf(blankJoin.tokenPath(id)), blankJoin.tokenObject(token));
  const kubeconfig = discoveryKubeconfig(invitation.server, invitation.ca, `${token.id}.${token.secret}`);
  return [privately(discoveryPath(stateDirOf(host)), kubeconfig), ...(invitation.shared ?? [])];
}

/** Uploads all that is secret in a host's `kubeadm init` or `join`. It passes through the worker's memory alone. */
export async function handOverEntry(pool: SshPool, request: EntryRequest, signal: AbortSignal): Promise<void> {
  const { host, sponsor, etcd, staticPods } = request;
  if (sponsor) await apiAsHolder(pool, sponsor, signal);
  const pods = staticPods.map(async (reference, index) =>
    privately(
      `${staticPodsFolder(stateDirOf(host))}/refloat-${index + 1}.yaml`,
      await resolveReference(reference, 'controlPlane.staticPods'),
    ),
  );
  const files = [
    ...(await Promise.all(pods)),
    ...(sponsor ? await joiningFiles(pool, request, sponsor) : etcd ? await etcdClientFiles(pool, etcd) : []),
  ];
  if (files.length > 0) await uploadSet(pool, request, files, signal);
}

/** Says whether the token was still good. */
export async function revokeToken(pool: SshPool, sponsor: NodesContact, host: string): Promise<boolean> {
  const api = apiAt(pool, sponsor);
  const path = blankJoin.tokenPath(tokenIdOf(sponsor.operation, host));
  const { data } = JSON.parse((await api.send('GET', path)) ?? '{}') as { data?: { expiration?: string } };
  await api.send('DELETE', path);
  return Date.parse(atob(data?.expiration ?? '')) > Date.now();
}
