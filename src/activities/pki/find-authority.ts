import { authorityFiles, likelyKeys } from '../../distributions/etcd/rebuilding.js';
import { RefloatError } from '../../model/errors.js';
import type { MemberSettings } from '../../model/member.js';
import type { AnyCluster, EtcdCluster, Host, Reference } from '../../model/resources.js';
import { readHostFiles } from '../etcd/certificates.js';
import { parseCertificates } from '../local/pem.js';
import { resolveReference } from '../local/references.js';
import { isTransient } from '../patience.js';
import type { SshPool } from '../ssh/pool.js';
import type { KeyPair } from './authority.js';
import { isIssuedBy, keyMatches } from './matching.js';

/** A member whose host may have the key of a CA beside its certificate. */
export interface KeyHolder {
  host: Host;
  settings: MemberSettings;
}

export interface Authority extends KeyPair {
  /** Where the key is, when a member has it. */
  keyFile?: string;
}

/** The CA keys that the documents name. */
export function keysOnWorker(cluster: AnyCluster): Reference[] {
  const own = cluster.kind === 'EtcdCluster' ? cluster.spec.ca?.key : undefined;
  return [...(own ? [own] : []), ...(cluster.spec.backup?.authorityKeys ?? [])];
}

/** `spec.ca`, once it is known to be able to sign. `trust` is all of its certificate file. */
export async function givenAuthority({
  spec: { ca },
}: EtcdCluster): Promise<(KeyPair & { trust: string }) | undefined> {
  if (ca === undefined) return undefined;
  const all = parseCertificates(await resolveReference(ca.cert, 'spec.ca.cert'));
  const key = await resolveReference(ca.key, 'spec.ca.key');
  const own = all.find((one) => keyMatches(String(one), key));
  const fault = [
    all.length === 0 && 'spec.ca.cert holds no PEM certificate.',
    own === undefined && 'spec.ca.key is not the unencrypted PEM key of a certificate in spec.ca.cert.',
    !own?.ca && 'spec.ca.cert is not that of a CA, so nothing would trust what it signs.',
    own && Date.parse(own.validTo) < Date.now() && `spec.ca.cert expired at ${new Date(own.validTo).toISOString()}.`,
  ].find(Boolean);
  if (fault) throw new RefloatError({ code: 'CA_UNUSABLE', message: fault, remedy: 'Correct spec.ca.' });
  return { cert: String(own), key, trust: all.join('') };
}

/** Every CA that these members trust and whose key is at hand: in the documents, or on one of their hosts. */
export async function findAuthorities(pool: SshPool, cluster: AnyCluster, holders: KeyHolder[]): Promise<Authority[]> {
  const read = await Promise.allSettled(
    holders.map(({ host, settings }) => {
      const trusted = authorityFiles(settings);
      return readHostFiles(pool.shell(host), [...new Set([...trusted, ...trusted.flatMap(likelyKeys)])]);
    }),
  );
  const failed = read.filter((one) => one.status === 'rejected');
  const fatal = failed.find(({ reason }) => !isTransient(reason) || failed.length === read.length);
  if (fatal) throw fatal.reason;

  const files = read.flatMap((one) => (one.status === 'fulfilled' ? [...one.value] : []));
  const given = cluster.kind === 'EtcdCluster' ? await givenAuthority(cluster) : undefined;
  const named = await Promise.all(keysOnWorker(cluster).map((key) => resolveReference(key, 'A CA key')));
  const keys = [...named.map((key) => ({ key })), ...files.map(([keyFile, key]) => ({ key, keyFile }))];
  const certificates = [given?.cert ?? '', ...files.map(([, text]) => text)].flatMap(parseCertificates);
  return [...new Set(certificates.filter(({ ca }) => ca).map(String))].flatMap((cert) => {
    const found = keys.find(({ key }) => keyMatches(cert, key));
    return found ? { cert, ...found } : [];
  });
}

/** The CA that signed `certificate` or, failing that, one of those in `trust`. `what` names the certificate. */
export function signerOf(authorities: Authority[], what: string, certificate: string, trust = ''): Authority {
  const trusted = parseCertificates(trust).map(String);
  const signer =
    authorities.find(({ cert }) => isIssuedBy(certificate, cert)) ??
    authorities.find(({ cert }) => trusted.includes(cert));
  if (signer) return signer;
  throw new RefloatError({
    code: 'CA_KEY_MISSING',
    message: `No member has the key of the CA behind ${what}, and the file names none.`,
    remedy: "Give that CA in the EtcdCluster's spec.ca.",
  });
}
