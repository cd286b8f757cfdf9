// It takes a fifth of a second to load, so commands that issue no certificate should not import it.
import 'reflect-metadata';
import * as x509 from '@peculiar/x509';
import { createPrivateKey, generateKeyPairSync, randomBytes, webcrypto, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { parseCertificates } from '../local/pem.js';

export { isIssuedBy, keyMatches } from './matching.js';

const DAY_MS = 86_400_000;
/** So that a host whose clock is behind takes a new certificate at once. */
const BACKDATE_MS = 3_600_000;
const CURVES: Record<string, string> = { prime256v1: 'P-256', secp384r1: 'P-384', secp521r1: 'P-521' };
const USAGES = { server: x509.ExtendedKeyUsage.serverAuth, client: x509.ExtendedKeyUsage.clientAuth };
const { digitalSignature, keyEncipherment, keyCertSign, cRLSign } = x509.KeyUsageFlags;

/** As PEM. `key` is a secret. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface Subject {
  commonName: string;
  organizations?: string[];
  /** IP addresses and DNS names. */
  names: string[];
  usages: (keyof typeof USAGES)[];
  days: number;
}

interface Content {
  subject: x509.Name;
  publicKey: x509.PublicKey;
  extensions: x509.Extension[];
  days: number;
}

function newKey(): { key: string; publicKey: x509.PublicKey } {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'prime256v1' });
  return {
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
    publicKey: new x509.PublicKey(new Uint8Array(publicKey.export({ type: 'spki', format: 'der' }))),
  };
}

async function signerOf(pem: string): Promise<{ signingKey: CryptoKey; signingAlgorithm: Algorithm }> {
  const key = createPrivateKey(pem);
  const namedCurve = CURVES[key.asymmetricKeyDetails?.namedCurve ?? ''];
  const name = key.asymmetricKeyType === 'ed25519' ? 'Ed25519' : namedCurve ? 'ECDSA' : 'RSASSA-PKCS1-v1_5';
  const signingAlgorithm = { name, namedCurve, hash: 'SHA-256' };
  const der = key.export({ type: 'pkcs8', format: 'der' });
  const signingKey = await webcrypto.subtle.importKey('pkcs8', der, signingAlgorithm, false, ['sign']);
  return { signingKey, signingAlgorithm };
}

const asLibrarys = ({ raw }: X509Certificate): x509.X509Certificate => new x509.X509Certificate(new Uint8Array(raw));

/** With no `issuer` it signs itself. No certificate outlasts its issuer. */
async function sign(
  { days, extensions, ...content }: Content,
  key: string,
  issuer?: x509.X509Certificate,
): Promise<string> {
  const issuerKeyId = issuer?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const certificate = await x509.X509CertificateGenerator.create({
    ...content,
    ...(await signerOf(key)),
    serialNumber: `01${randomBytes(15).toString('hex')}`,
    issuer: issuer?.subjectName ?? content.subject,
    notBefore: new Date(Date.now() - BACKDATE_MS),
    notAfter: new Date(Math.min(Date.now() + days * DAY_MS, issuer?.notAfter.getTime() ?? Infinity)),
    extensions: [...extensions, ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : [])],
  });
  return `${certificate.toString('pem')}\n`;
}

/** The authority's `cert` may be a bundle or a chain, in which the one that goes with its key signs. */
function signBy({ cert, key }: KeyPair, content: Content): Promise<string> {
  const issuer = parseCertificates(cert).find((one) => one.checkPrivateKey(createPrivateKey(key)));
  if (issuer === undefined) throw new Error("The certificate authority's key is not that of its certificate");
  return sign(content, key, asLibrarys(issuer));
}

/** Each value is given with its type, or the library would read some text as hexadecimal. */
const nameOf = (commonName: string, organizations: string[] = []): x509.Name =>
  new x509.Name([...organizations.map((one) => ({ O: [{ utf8String: one }] })), { CN: [{ utf8String: commonName }] }]);

function alternativeNames(names: string[], others: x509.JsonGeneralName[] = []): x509.Extension[] {
  const all = [
    ...[...new Set(names)].map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }) as const),
    ...others,
  ];
  return all.length > 0 ? [new x509.SubjectAlternativeNameExtension(all)] : [];
}

export async function createAuthority(commonName: string, days = 3650): Promise<KeyPair> {
  const { key, publicKey } = newKey();
  const extensions = [
    new x509.BasicConstraintsExtension(true, undefined, true),
    new x509.KeyUsagesExtension(digitalSignature | keyCertSign | cRLSign, true),
    await x509.SubjectKeyIdentifierExtension.create(publicKey),
  ];
  return { key, cert: await sign({ subject: nameOf(commonName), publicKey, extensions, days }, key) };
}

export async function issue(authority: KeyPair, subject: Subject): Promise<KeyPair> {
  const { commonName, organizations, names, usages, days } = subject;
  const { key, publicKey } = newKey();
  const extensions = [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(digitalSignature | keyEncipherment, true),
    new x509.ExtendedKeyUsageExtension(usages.map((usage) => USAGES[usage])),
    ...alternativeNames(names),
  ];
  const content = { subject: nameOf(commonName, organizations), publicKey, extensions, days };
  return { key, cert: await signBy(authority, content) };
}

/**
 * A new certificate for the same key, subject and uses, followed by the chain that the old one had. `rename` changes
 * its addresses and DNS names. By default it lasts as long as the old one did, and a year at least.
 */
export async function reissue(
  authority: KeyPair,
  oldPem: string,
  { rename = (names) => names, days }: { rename?: (names: string[]) => string[]; days?: number } = {},
): Promise<string> {
  const [first, ...chain] = parseCertificates(oldPem);
  if (first === undefined) throw new Error('There is no certificate to reissue');
  const old = asLibrarys(first);
  const alternatives = old.getExtension(x509.SubjectAlternativeNameExtension)?.names.toJSON() ?? [];
  const isHost = ({ type }: x509.JsonGeneralName): boolean => type === 'ip' || type === 'dns';
  const kept = [x509.BasicConstraintsExtension, x509.KeyUsagesExtension, x509.ExtendedKeyUsageExtension];
  const extensions = [
    ...old.extensions.filter((extension) => kept.some((kind) => extension instanceof kind)),
    ...alternativeNames(
      rename(alternatives.filter(isHost).map(({ value }) => value)),
      alternatives.filter((one) => !isHost(one)),
    ),
  ];
  const lasted = (old.notAfter.getTime() - old.notBefore.getTime()) / DAY_MS;
  const content = {
    subject: old.subjectName,
    publicKey: old.publicKey,
    extensions,
    days: days ?? Math.max(lasted, 365),
  };
  return [await signBy(authority, content), ...chain.map(String)].join('');
}
