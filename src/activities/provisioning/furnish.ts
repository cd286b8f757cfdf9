import { extraArgumentFiles, memberFiles, PKI, pkiFolder } from '../../distributions/etcd/build/files.js';
import { settingsSet } from '../../distributions/etcd/build/steps.js';
import { bundlePath } from '../../distributions/host/files.js';
import type { Arguments } from '../../model/build/arguments.js';
import type { Blueprint, Fit } from '../../model/build/setup.js';
import type { PlacedFile } from '../../model/host-file.js';
import type { UploadSeat } from '../../model/permit.js';
import type { EtcdCluster } from '../../model/resources.js';
import { stateDirOf, type Peer } from '../../model/survey.js';
import { uploadFiles } from '../hosts/files.js';
import type { Subject } from '../pki/authority.js';
import type { KeyHolder } from '../pki/find-authority.js';
import { journalOf } from '../planner/activities.js';
import type { SshPool } from '../ssh/pool.js';
import { FILE_NAMES, newTemplate, readTemplate, type Side, type Template } from './template.js';

const CERTIFICATE_DAYS = 730;

export type Recipient = Omit<UploadSeat, 'to'> & { fit: Fit };

export interface FurnishRequest {
  cluster: EtcdCluster;
  /** Each has a blueprint. */
  recipients: Recipient[];
  /** Every member, the recipients among them. */
  peers: Peer[];
  /** Members to take the CA and the common flags from. A new cluster has none. */
  holders: KeyHolder[];
}

async function securityOf(
  blueprint: Blueprint,
  template: Template,
): Promise<{ files: PlacedFile[]; flags: Arguments }> {
  const { issue } = await import('../pki/authority.js');
  const files = new Map<string, PlacedFile>();
  const flags: Arguments = {};
  const put = (name: string, content: string, owner = blueprint.user): string => {
    const path = `${pkiFolder(blueprint.folder)}/${name}`;
    files.set(path, { path, content, mode: name.endsWith('.key') ? 0o600 : 0o644, owner });
    return path;
  };
  const certify = async (
    { signer }: Side,
    to: { cert: string; key: string },
    subject: Omit<Subject, 'days'>,
  ): Promise<string[]> => {
    const { cert, key } = await issue(signer, { ...subject, days: CERTIFICATE_DAYS });
    return [put(to.cert, cert), put(to.key, key)];
  };

  const urls = { client: blueprint.clientUrl, peer: blueprint.peerUrls[0]! };
  for (const [kind, prefix] of [
    ['client', ''],
    ['peer', 'peer-'],
  ] as const) {
    const [side, names] = [template[kind], FILE_NAMES[kind]];
    if (side === undefined || !urls[kind].startsWith('https:')) continue;
    const required = template.flags[`${kind}-cert-allowed-hostname`]?.split(',')[0];
    const commonName = side.commonName ?? blueprint.name.slice(0, 64);
    // etcd also presents these when it calls: a peer, or its own API for the HTTP gateway.
    const subject = { commonName, names: [...blueprint.names, ...(required ? [required] : [])] };
    const [cert = '', key = ''] = await certify(side, names, { ...subject, usages: ['server', 'client'] });
    Object.assign(flags, { [`${prefix}cert-file`]: cert, [`${prefix}key-file`]: key });
    if (side.trust)
      flags[`${prefix}trusted-ca-file`] = put(side.trust === template.client?.trust ? PKI.ca : names.trust, side.trust);
    if (side.crl) flags[`${kind}-crl-file`] = put(names.crl, side.crl);
    // Once authentication is on, etcd takes the common name for the user.
    if (kind === 'client') await certify(side, PKI.client, { commonName: 'root', names: [], usages: ['client'] });
  }
  if (template.caKey) put(PKI.caKey, template.caKey, 'root');
  return { files: [...files.values()], flags };
}

function upload(pool: SshPool, recipient: Recipient, files: PlacedFile[], signal: AbortSignal): Promise<void> {
  const { operation, host, fit, number } = recipient;
  const to = bundlePath(settingsSet({ operation, stateDir: stateDirOf(host), fit }));
  return uploadFiles(journalOf(pool, recipient, signal), { number, to }, files);
}

/** Uploads each new member's unit, settings and certificates. A new CA's key goes to the hosts, and is kept nowhere else. */
export async function furnishMembers(pool: SshPool, request: FurnishRequest, signal: AbortSignal): Promise<void> {
  const { cluster, recipients, peers, holders } = request;
  const template = await (holders.length > 0 ? readTemplate(pool, cluster, holders) : newTemplate(cluster));
  // In turn, so that no upload of a failed attempt, with another CA, is still under way during the next.
  for (const recipient of recipients) {
    const { arch, blueprint } = recipient.fit as Required<Fit>;
    const security = await securityOf(blueprint, template);
    // 3.4 runs on anything but amd64 only when told so.
    const flags = { ...template.flags, ...security.flags, ...(arch !== 'amd64' && { 'unsupported-arch': arch }) };
    const own = [
      ...memberFiles(blueprint, peers, flags),
      ...extraArgumentFiles(blueprint.unit, cluster.spec.extraArgs ?? {}),
    ];
    await upload(pool, recipient, [...own, ...security.files], signal);
  }
}

export function uploadArguments(
  pool: SshPool,
  { unit, extraArgs, ...recipient }: Recipient & { unit: string; extraArgs: Arguments },
  signal: AbortSignal,
): Promise<void> {
  return upload(pool, recipient, extraArgumentFiles(unit, extraArgs), signal);
}
