import { PKI } from '../../distributions/etcd/build/files.js';
import { parseUrl } from '../../distributions/host/urls.js';
import { isKnown } from '../../distributions/host/values.js';
import { isOwnedFlag, type Arguments } from '../../model/build/arguments.js';
import { isBuilt } from '../../model/build/setup.js';
import { RefloatError } from '../../model/errors.js';
import type { EtcdCluster } from '../../model/resources.js';
import { readHostFiles } from '../etcd/certificates.js';
import { parseCertificates } from '../local/pem.js';
import type { KeyPair } from '../pki/authority.js';
import { findAuthorities, givenAuthority, signerOf, type KeyHolder } from '../pki/find-authority.js';
import type { SshPool } from '../ssh/pool.js';
import { configurationOf } from './configuration.js';

/** How members talk to clients, or to each other. */
export interface Side {
  signer: KeyPair;
  /** The CAs whose certificates are let in. */
  trust?: string;
  crl?: string;
  /** Where members must all have the same. */
  commonName?: string;
}

/** What all members of a cluster have in common. It holds keys, so it stays within an activity. */
export interface Template {
  client?: Side;
  peer?: Side;
  flags: Arguments;
  /** The key of a CA that Refloat made, which every member that it builds keeps. */
  caKey?: string;
  /** The flags of the member it was read from that only make sense on that host. */
  notInherited: string[];
}

export const FILE_NAMES = {
  client: { trust: PKI.ca, crl: PKI.clientCrl, ...PKI.server },
  peer: { trust: PKI.peerCa, crl: PKI.peerCrl, ...PKI.peer },
};

export async function newTemplate(cluster: EtcdCluster): Promise<Template> {
  const { createAuthority } = await import('../pki/authority.js');
  const given = await givenAuthority(cluster);
  const signer = given ?? (await createAuthority(`etcd CA of ${cluster.metadata.name}`.slice(0, 64)));
  const side = { signer, trust: given?.trust ?? signer.cert };
  const flags = { 'client-cert-auth': 'true', 'peer-client-cert-auth': 'true' };
  return { client: side, peer: side, flags, caKey: given ? undefined : signer.key, notInherited: [] };
}

async function refuseOtherAuthority(cluster: EtcdCluster, trusted: string): Promise<void> {
  const given = await givenAuthority(cluster);
  if (given === undefined || parseCertificates(trusted).map(String).includes(given.cert)) return;
  throw new RefloatError({
    code: 'CA_UNUSABLE',
    message: 'The members do not trust spec.ca, and Refloat does not change the CA of a running cluster.',
    remedy: 'Name the CA that they have, or remove spec.ca.',
  });
}

/** Reads a template from the first of `holders`. Any of them may have the CA's key. */
export async function readTemplate(pool: SshPool, cluster: EtcdCluster, holders: KeyHolder[]): Promise<Template> {
  const { host, settings } = holders[0]!;
  const shell = pool.shell(host);
  const paths = Object.entries(settings.flags).filter(([flag]) => /(cert|ca|crl)-file$/.test(flag));
  const [{ options, applied }, texts, authorities] = await Promise.all([
    configurationOf(shell, host),
    readHostFiles(shell, [...new Set(paths.map(([, path]) => path))]),
    findAuthorities(pool, cluster, holders),
  ]);
  const textOf = (flag: string): string | undefined => texts.get(settings.flags[flag] ?? '');
  await refuseOtherAuthority(cluster, `${textOf('trusted-ca-file')}${textOf('peer-trusted-ca-file')}`);

  const sideOf = (prefix: string, crlFlag: string, what: string): Side | undefined => {
    const [cert, trust] = [textOf(`${prefix}cert-file`), textOf(`${prefix}trusted-ca-file`)];
    if (cert === undefined) return undefined;
    const commonName = options.get(`${prefix}cert-allowed-cn`)?.split(',')[0];
    return { signer: signerOf(authorities, what, cert, trust), trust, crl: textOf(crlFlag), commonName };
  };
  const client = sideOf('', 'client-crl-file', "the members' server certificates");
  const peer = sideOf('peer-', 'peer-crl-file', "the members' peer certificates");

  const places = [...settings.peerUrls, ...settings.clientUrls].flatMap((url) => parseUrl(url)?.host ?? []);
  const isLocal = (value: string): boolean =>
    !isKnown(value) || /(^|[=,])\//.test(value) || places.some((place) => value.includes(place));
  const isShared = (flag: string): boolean => !isOwnedFlag(flag) || /(cert-auth|auto-tls)$/.test(flag);
  const shared = [...options].filter(
    ([flag]) => isShared(flag) && !Object.hasOwn(applied, flag) && !flag.endsWith('crl-file'),
  );
  const onMembers = authorities.find(
    ({ cert, keyFile }) => cert === client?.signer.cert && keyFile?.endsWith(`/${PKI.caKey}`),
  );
  return {
    client,
    peer,
    flags: Object.fromEntries(shared.filter(([, value]) => !isLocal(value))),
    caKey: isBuilt(settings) ? onMembers?.key : undefined,
    notInherited: shared.filter(([, value]) => isLocal(value)).map(([flag]) => flag),
  };
}
