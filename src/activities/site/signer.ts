import { authorityFiles, newAuthorityKey } from '../../distributions/etcd/rebuilding.js';
import { textIn, type Files } from '../../distributions/rebuilding.js';
import { RefloatError } from '../../model/errors.js';
import type { MemberSettings } from '../../model/member.js';
import { isAddress, renamed } from '../../model/site/renames.js';
import type { Renames } from '../../model/site/site.js';
import { parseCertificates } from '../local/pem.js';
import { createAuthority, isIssuedBy, issue, keyMatches, reissue, type KeyPair } from '../pki/authority.js';
import type { Secrets } from './archive.js';
import { keysIn } from './gather.js';

const CERTIFICATES = /(?:-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\s*)+/;
const EMBEDDED_CERTIFICATE = /(client-certificate-data"?: *"?)([\w+/=]+)/g;
const YEAR_DAYS = 365;

const isLeaf = (pem: string): boolean => parseCertificates(pem)[0]?.ca === false;

/** Each certificate that etcd presents, with its key. */
function pairsOf({ flags }: MemberSettings): { certFile: string; keyFile: string }[] {
  return ['', 'client-', 'peer-', 'peer-client-'].flatMap((prefix) => {
    const [certFile, keyFile] = [flags[`${prefix}cert-file`], flags[`${prefix}key-file`]];
    return certFile !== undefined && keyFile !== undefined ? { certFile, keyFile } : [];
  });
}

/** Signs a moved cluster's certificates: with the saved CAs, and for etcd with a new one where a key was not saved. */
export class Signer {
  used?: 'saved' | 'new';
  private readonly authorities: KeyPair[];
  private fresh?: Promise<KeyPair>;
  /** Serial numbers. */
  private readonly signed = new Set<string>();

  constructor(
    secrets: Secrets | undefined,
    private readonly renames: Renames,
  ) {
    const keys = secrets ? keysIn(secrets) : [];
    const texts = [...(secrets?.hosts.values() ?? [])].flatMap((files) =>
      [...files.keys()].flatMap((path) => textIn(files, path) ?? []),
    );
    const certs = new Set(
      texts
        .flatMap(parseCertificates)
        .filter(({ ca }) => ca)
        .map(String),
    );
    this.authorities = [...certs].flatMap((cert) =>
      keys.filter((key) => keyMatches(cert, key)).map((key) => ({ cert, key })),
    );
  }

  /** Reissues every certificate among the files whose CA is at hand, since the backup may be older than they last. */
  async reissueAll(files: Files): Promise<void> {
    for (const [path, file] of files) {
      if (typeof file.content !== 'string') continue;
      let content = await this.reissued(file.content);
      for (const [found, field, coded = ''] of content.matchAll(EMBEDDED_CERTIFICATE)) {
        const pem = await this.reissued(Buffer.from(coded, 'base64').toString());
        content = content.replace(found, () => field + Buffer.from(pem).toString('base64'));
      }
      files.set(path, { ...file, content });
    }
  }

  /** Gives etcd certificates that name its new places. A new CA is trusted beside the old, so old clients are let in. */
  async completeEtcd(files: Files, settings: MemberSettings, places: string[], mayReplaceCa: boolean): Promise<void> {
    const trusted = authorityFiles(settings).filter((path) => !path.startsWith(`${settings.dataDir}/`));
    const put = (path: string, content: string, mode: number): void =>
      void files.set(path, { mode, owner: settings.user, ...files.get(path), path, content });

    let isSignedAnew = false;
    for (const { certFile, keyFile } of pairsOf(settings)) {
      const old = textIn(files, certFile);
      if (old !== undefined && this.isUsable(old)) continue;
      if (!mayReplaceCa) throw keyNotKept(certFile);
      const authority = await this.newAuthority();
      isSignedAnew = true;
      if (old === undefined) {
        const names = [...places, 'localhost', '127.0.0.1'];
        const { cert, key } = await issue(authority, {
          commonName: settings.name,
          names,
          usages: ['server', 'client'],
          days: YEAR_DAYS,
        });
        put(keyFile, key, 0o600);
        put(certFile, (keyFile === certFile ? key : '') + cert, 0o600);
      } else {
        const cert = await reissue(authority, String(parseCertificates(old)[0]), { rename: this.rename });
        put(
          certFile,
          old.replace(CERTIFICATES, () => cert),
          0o600,
        );
      }
      this.signed.add(parseCertificates(textIn(files, certFile) ?? '')[0]!.serialNumber);
    }
    if (!isSignedAnew) return;
    const { cert, key } = await this.newAuthority();
    for (const path of trusted) put(path, [textIn(files, path)?.trimEnd() ?? [], cert].flat().join('\n'), 0o644);
    if (trusted[0])
      files.set(newAuthorityKey(trusted[0]), { path: newAuthorityKey(trusted[0]), content: key, mode: 0o600 });
  }

  /** Throws unless the key of this CA was saved. */
  authorityOf(ca: string, what: string): KeyPair {
    const own = parseCertificates(ca).map(String);
    const authority = this.authorities.find(({ cert }) => own.includes(cert));
    if (authority === undefined) throw keyNotKept(what);
    return authority;
  }

  private readonly rename = (names: string[]): string[] =>
    // A name may be dialled still, by way of DNS. An old address may be another machine's by now.
    names.flatMap((name) => (isAddress(name) ? renamed(this.renames, name) : [name, renamed(this.renames, name)]));

  /** One that could not be reissued still serves if it has not expired, and none of its names has changed. */
  private isUsable(pem: string): boolean {
    const [certificate] = parseCertificates(pem);
    if (certificate === undefined) return false;
    if (this.signed.has(certificate.serialNumber)) return true;
    const isMoved = Object.entries(this.renames).some(
      ([old, now]) => covers(certificate, old) && !covers(certificate, now),
    );
    return !isMoved && Date.parse(certificate.validTo) > Date.now();
  }

  private async reissued(text: string): Promise<string> {
    const authority = isLeaf(text) && this.authorities.find(({ cert }) => isIssuedBy(text, cert));
    if (!authority) return text;
    this.used ??= 'saved';
    const cert = await reissue(authority, CERTIFICATES.exec(text)?.[0] ?? '', { rename: this.rename });
    this.signed.add(parseCertificates(cert)[0]!.serialNumber);
    return text.replace(CERTIFICATES, () => cert);
  }

  private async newAuthority(): Promise<KeyPair> {
    this.used = 'new';
    return (this.fresh ??= createAuthority('etcd CA, made by refloat restore'));
  }
}

function covers(certificate: ReturnType<typeof parseCertificates>[number], place: string): boolean {
  return Boolean(isAddress(place) ? certificate.checkIP(place) : certificate.checkHost(place));
}

function keyNotKept(what: string): RefloatError {
  return new RefloatError({
    code: 'SITE_NOT_KEPT',
    message: `The backup holds no key of the CA behind ${what}, so no certificate can be issued for the new hosts.`,
    remedy: 'Name the key in backup.authorityKeys, and run this again.',
  });
}
