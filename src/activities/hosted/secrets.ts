// A hosted cluster's keys. They pass from this process to the management cluster, and through no history.
import { createHash, generateKeyPair } from 'node:crypto';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { canonicalJson, digestOf } from '../../model/digest.js';
import { RefloatError } from '../../model/errors.js';
import type { Site } from '../../model/hosted/record.js';
import type { KubeObject } from '../../model/kube-object.js';
import { ANNOTATIONS } from '../../model/management/names.js';
import type { Target } from '../../model/resources.js';
import { toMilliseconds } from '../../model/units.js';
import type { Identity, Plane, WantedSecret } from '../../modules/module.js';
import { KINDS, labelsOf, managed, nameOfPart } from '../../modules/objects.js';
import { AUTHORITIES } from '../../modules/pki.js';
import { clientCredentials } from '../certificates/credentials.js';
import { endOf } from '../certificates/leaves.js';
import { ignoring } from '../management-api/api.js';
import { management } from '../management-api/connection.js';
import { dataOf, renewalOf, type Texts } from '../management-api/issued-secrets.js';
import { requireOurs } from './record.js';

const SIGNERS = { ca: 'kubernetes', 'front-proxy-ca': 'front-proxy-ca', 'etcd-ca': 'etcd-ca' };
/** A certificate that ends with its CA cannot be made to last, and is not issued again and again for that. */
const SOONEST_RENEWAL_MS = 30_000;

export const secretOf = (site: Site, part: string): KubeObject => managed(KINDS.secret, site, part, {});

export function textsIn(secret: KubeObject | undefined): Texts {
  const entries = Object.entries((secret?.data ?? {}) as Texts);
  return Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]));
}

export const digestOfTexts = (texts: Texts): string =>
  createHash('sha256').update(canonicalJson(texts)).digest('hex').slice(0, 16);

function filled(site: Site, module: string, part: string, texts: Texts, annotations?: Texts): KubeObject {
  const { metadata, ...rest } = secretOf(site, part);
  return { ...rest, metadata: { ...metadata, labels: labelsOf(site, module), annotations }, data: dataOf(texts) };
}

async function newAuthorities(): Promise<Texts> {
  const { createAuthority } = await import('../pki/authority.js');
  // Cloud providers that trust a cluster's tokens take RSA alone.
  const signing = promisify(generateKeyPair)('rsa', { modulusLength: 2048 });
  const texts: Texts = {};
  for (const [stem, commonName] of Object.entries(SIGNERS)) {
    const { cert, key } = await createAuthority(commonName);
    Object.assign(texts, { [`${stem}.crt`]: cert, [`${stem}.key`]: key });
  }
  return { ...texts, 'sa.key': (await signing).privateKey.export({ type: 'pkcs8', format: 'pem' }).toString() };
}

export function authorityLost(site: Site, fault: string): RefloatError {
  return new RefloatError({
    code: 'HOSTED_CA_LOST',
    message: `The Secret ${nameOfPart(site, AUTHORITIES)} ${fault}, and the cluster's certificates were signed with it.`,
    remedy:
      'Put it back from a backup of the management cluster. Or delete it, set spec.certificates.replaceLostAuthority, and join the workers again.',
  });
}

/** Created once and never written again, so that two attempts cannot make two. */
export async function ensureAuthorities(plane: Plane): Promise<Texts> {
  const found = await management.get(secretOf(plane, AUTHORITIES));
  if (found === undefined) {
    if (plane.record.hasAuthority && !plane.spec.certificates?.replaceLostAuthority)
      throw authorityLost(plane, 'is gone');
    const secret = { ...filled(plane, 'pki', AUTHORITIES, await newAuthorities()), immutable: true };
    const created = await management.create(secret).catch(ignoring(409));
    return created ? textsIn(created) : ensureAuthorities(plane);
  }
  requireOurs(plane, found);
  const texts = textsIn(found);
  const lacking = [...Object.keys(SIGNERS).flatMap((stem) => [`${stem}.crt`, `${stem}.key`]), 'sa.key'].find(
    (key) => !texts[key],
  );
  if (lacking) throw authorityLost(plane, `has no ${lacking}`);
  return texts;
}

const purposeOf = ({ spec, digests }: Plane, wanted: WantedSecret, texts: Texts): string =>
  digestOf([wanted, spec.certificates?.lifetime, digests[AUTHORITIES], digestOfTexts(texts)]);

/** It is missing, has been edited, is for other names, or has a third of its life left. */
export function isDue(plane: Plane, wanted: WantedSecret, secret: KubeObject | undefined): boolean {
  const marks = secret?.metadata.annotations ?? {};
  return (
    marks[ANNOTATIONS.issuedFor] !== purposeOf(plane, wanted, textsIn(secret)) ||
    !(Date.parse(marks[ANNOTATIONS.renewAt] ?? '') > Date.now())
  );
}

interface Issued {
  cert: string;
  key: string;
  ca: string;
}

async function issueOne(
  plane: Plane,
  authorities: Texts,
  identity: Identity,
  etcd: Target | undefined,
): Promise<Issued> {
  const { signer, names = [], ...subject } = identity;
  const lifetime = plane.spec.certificates!.lifetime!;
  if (signer === 'shared-etcd') {
    const { ca, client } = await clientCredentials(etcd!, { commonName: subject.commonName, lifetime });
    if (ca && client) return { cert: client.cert, key: client.key, ca };
    throw new RefloatError({
      code: 'ETCD_NOT_SHAREABLE',
      message: `${etcd!.name} asks its clients for no certificate, so it cannot keep one tenant from another.`,
      remedy: 'Use an etcd with TLS and client-cert-auth, such as one that Refloat builds.',
    });
  }
  const { issue } = await import('../pki/authority.js');
  const authority = { cert: authorities[`${signer}.crt`]!, key: authorities[`${signer}.key`]! };
  const days = toMilliseconds(lifetime) / toMilliseconds('1d');
  return { ...(await issue(authority, { ...subject, names, days })), ca: authority.cert };
}

function kubeconfigOf(
  { name }: Site,
  { server, commonName }: NonNullable<WantedSecret['kubeconfig']>,
  { ca, cert, key }: Issued,
): string {
  const [user, context] = [`${name}-${commonName}`, `${commonName}@${name}`];
  const document = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name: user, user: { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) } }],
    contexts: [{ name: context, context: { cluster: name, user } }],
    'current-context': context,
  };
  return stringify(document, { lineWidth: 0, version: '1.1' });
}

/** Gives the digest of what the Secret holds from now on. */
export async function ensureSecret(
  plane: Plane,
  module: string,
  wanted: WantedSecret,
  authorities: Texts,
  etcd?: Target,
): Promise<string> {
  const found = await management.get(secretOf(plane, wanted.part));
  requireOurs(plane, found);
  if (!isDue(plane, wanted, found)) return digestOfTexts(textsIn(found));

  const texts: Texts = {};
  let end = Infinity;
  for (const [stem, identity] of Object.entries(wanted.certificates ?? { value: wanted.kubeconfig! })) {
    const issued = await issueOne(plane, authorities, identity, etcd);
    end = Math.min(end, endOf(issued));
    const files = { [`${stem}.crt`]: issued.cert, [`${stem}.key`]: issued.key, [`${stem}-ca.crt`]: issued.ca };
    Object.assign(texts, wanted.kubeconfig ? { value: kubeconfigOf(plane, wanted.kubeconfig, issued) } : files);
  }
  const renewAt = renewalOf(end, SOONEST_RENEWAL_MS);
  const annotations = { [ANNOTATIONS.issuedFor]: purposeOf(plane, wanted, texts), [ANNOTATIONS.renewAt]: renewAt };
  const secret = filled(plane, module, wanted.part, texts, annotations);
  // Whole, since an apply would leave a key that someone has added, and the Secret due for ever.
  await (found ? management.replace(secret) : management.create(secret));
  return digestOfTexts(texts);
}
