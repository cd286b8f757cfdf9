import { X509Certificate } from 'node:crypto';
import { leafFiles } from '../../distributions/etcd/leaves.js';
import type { Leaf } from '../../model/certificates/reissue.js';
import { RefloatError } from '../../model/errors.js';
import type { PlacedFile } from '../../model/host-file.js';
import type { AnyCluster } from '../../model/resources.js';
import { readHostFiles } from '../etcd/certificates.js';
import { parseCertificates, validityOf } from '../local/pem.js';
import { findAuthorities, signerOf, type Authority, type KeyHolder } from '../pki/find-authority.js';
import { isIssuedBy } from '../pki/matching.js';
import type { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';

const CERTIFICATE_BLOCK = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** By number, since an account need have no name on the host. */
const DESCRIBE_FILE = `path=$(readlink -f -- "$1") && stat -c '%a %u:%g' -- "$path" && printf %s "$path"`;

export interface LeavesRequest {
  cluster: AnyCluster;
  members: KeyHolder[];
}

export const endOf = ({ cert }: { cert: string }): number => Date.parse(new X509Certificate(cert).validTo);

/** A CA's certificate may itself have been renewed for the same key, so the one that lasts longest comes first. */
export async function authoritiesOf(pool: SshPool, { cluster, members }: LeavesRequest): Promise<Authority[]> {
  return (await findAuthorities(pool, cluster, members)).sort((a, b) => endOf(b) - endOf(a));
}

/** The certificates that the members present or log in with, and whether each can be signed again. */
export async function inspectLeaves(pool: SshPool, request: LeavesRequest): Promise<Leaf[]> {
  const authorities = await authoritiesOf(pool, request);
  async function inspect({ host, settings }: KeyHolder): Promise<Leaf[]> {
    const wanted = leafFiles(settings);
    const texts = await readHostFiles(
      pool.shell(host),
      wanted.map(({ file }) => file),
    );
    return wanted.flatMap(({ file, required }) => {
      const text = texts.get(file) ?? '';
      const [[certificate], validity] = [parseCertificates(text), validityOf(file, text)];
      if (!certificate || !validity) return [];
      const authority = authorities.find(({ cert }) => isIssuedBy(text, cert));
      const signer = authority && {
        subject: new X509Certificate(authority.cert).subject?.replaceAll('\n', ', '),
        notAfter: new Date(endOf(authority)).toISOString(),
      };
      return { ...validity, host: host.metadata.name, required, fingerprint: certificate.fingerprint256, signer };
    });
  }
  return (await Promise.all(request.members.map(inspect))).flat();
}

async function describeFile(shell: HostShell, file: string): Promise<Omit<PlacedFile, 'content'>> {
  const { stdout, stderr } = await shell.run(DESCRIBE_FILE, { args: [file] });
  const [, mode, owner, path] = /^([0-7]+) (\d+:\d+)\n(.+)$/s.exec(stdout) ?? [];
  if (mode && path) return { path, owner, mode: parseInt(mode, 8) };
  throw new RefloatError({
    code: 'CERTIFICATE_UNREADABLE',
    host: shell.host,
    message: `The owner and mode of ${file} cannot be read.`,
    remedy: 'Check that it is still there, and that the host has readlink and stat.',
    log: stderr.trimEnd().split('\n'),
  });
}

/** A link stays a link, and whatever else is in a file stays in it: a chain, or the key. */
export async function reissueLeaves(
  shell: HostShell,
  authorities: Authority[],
  files: string[],
): Promise<PlacedFile[]> {
  const { reissue } = await import('../pki/authority.js');
  const byPath = new Map<string, PlacedFile>();
  for (const [file, text] of await readHostFiles(shell, files)) {
    const place = await describeFile(shell, file);
    const old = text.match(CERTIFICATE_BLOCK)?.find((block) => parseCertificates(block).length > 0) ?? '';
    const renewed = await reissue(signerOf(authorities, file, old), old);
    byPath.set(place.path, { ...place, content: text.replace(old, renewed.trimEnd()) });
  }
  return [...byPath.values()];
}
