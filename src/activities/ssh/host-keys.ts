import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { quote } from 'shlex';
import { sentenceOf } from '../../model/errors.js';
import { resolveReference } from '../local/references.js';
import { SshError, type KeyOffer } from './failures.js';
import {
  entriesFor,
  fingerprintOf,
  formatKnownHost,
  judgeKey,
  parseKnownHosts,
  typeOfKey,
  type KnownHost,
} from './known-hosts.js';
import { describeHop, type Hop } from './route.js';
import { nameOfReference } from '../../model/documents/references.js';

/** What the known_hosts files say about one hop. */
export class HostKeys {
  private constructor(
    private readonly hop: Hop,
    private readonly entries: KnownHost[],
    private readonly entriesWithoutPort: KnownHost[],
  ) {}

  static async load(hop: Hop): Promise<HostKeys> {
    const sources = hop.knownHosts.filter(({ file }) => file === undefined || existsSync(file));
    const parsed = sources.map(async (source) =>
      parseKnownHosts(await resolveReference(source, 'ssh.knownHosts'), nameOfReference(source)),
    );
    const all = (await Promise.all(parsed)).flat();
    return new HostKeys(hop, entriesFor(nameOf(hop), all), entriesFor(hop.hostKeyAlias ?? hop.hostname, all));
  }

  /** The host must be asked for these first, or it may show a key of a type that is not on file. */
  get types(): string[] {
    const entries = this.entries.length > 0 ? this.entries : this.entriesWithoutPort;
    return entries.filter(({ marker }) => marker === undefined).map(({ type }) => type);
  }

  /** Throws unless the key is trusted. */
  verify(key: Buffer): void {
    let verdict = judgeKey(key, this.entries);
    if (verdict.kind === 'unknown') {
      // OpenSSH lets an entry with no port vouch for a key on any port, but not speak against one.
      const withoutPort = judgeKey(key, this.entriesWithoutPort);
      if (withoutPort.kind !== 'changed') verdict = withoutPort;
    }
    if (verdict.kind === 'known') return;
    if (verdict.kind === 'changed') throw this.changed(key, verdict.entry);
    if (verdict.kind === 'revoked') throw this.revoked(key, verdict.entry);

    const offer = this.offer(key);
    if (!this.hop.acceptNewKey) throw this.unknown(offer);
    trustHostKey(offer);
    // The host shows its key again whenever the session's keys are renewed.
    this.entries.push(...parseKnownHosts(offer.line, offer.file ?? ''));
  }

  private offer(key: Buffer): KeyOffer {
    return {
      name: describeHop(this.hop),
      type: typeOfKey(key),
      fingerprint: fingerprintOf(key),
      file: this.hop.knownHosts[0]?.file,
      line: formatKnownHost(nameOf(this.hop), key, this.hop.hashKnownHosts),
    };
  }

  private unknown(offer: KeyOffer): SshError {
    const certificateHint = this.entries.some(({ marker }) => marker === '@cert-authority')
      ? ' To trust it by its certificate, set `ssh.transport: system`.'
      : '';
    return new SshError(
      {
        code: 'HOST_KEY_UNKNOWN',
        message: `The host key of ${offer.name} is not known. It is ${offer.type} ${offer.fingerprint}.`,
        remedy:
          'Compare that with `ssh-keygen -lf /etc/ssh/ssh_host_*_key.pub` on the machine. If it is right, run Refloat ' +
          `in a terminal and agree, or add the line \`${offer.line}\` to ${offer.file ?? 'ssh.knownHosts'}.${certificateHint}`,
      },
      { missing: { trust: offer } },
    );
  }

  private changed(key: Buffer, { source, line }: KnownHost): SshError {
    return new SshError({
      code: 'HOST_KEY_CHANGED',
      message: `The host key of ${describeHop(this.hop)} has changed: it is ${typeOfKey(key)} ${fingerprintOf(key)}, and ${source}:${line} holds another.`,
      remedy: `Someone may be intercepting the connection. If you know that the machine was rebuilt, forget the old key with \`ssh-keygen -R ${quote(nameOf(this.hop))} -f ${quote(source)}\`.`,
    });
  }

  private revoked(key: Buffer, { source, line }: KnownHost): SshError {
    return new SshError({
      code: 'HOST_KEY_REVOKED',
      message: `The host key of ${describeHop(this.hop)}, ${fingerprintOf(key)}, is revoked by ${source}:${line}.`,
      remedy: 'Give the machine a new host key, and find out why it still shows this one.',
    });
  }
}

function nameOf({ hostKeyAlias, hostname, port }: Hop): string {
  return hostKeyAlias ?? (port === 22 ? hostname : `[${hostname}]:${port}`);
}

export function trustHostKey({ file, line }: KeyOffer): void {
  if (file === undefined) return;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const endsMidLine = existsSync(file) && /[^\n]$/.test(readFileSync(file, 'utf8'));
    appendFileSync(file, `${endsMidLine ? '\n' : ''}${line}\n`);
  } catch (error) {
    throw new SshError({
      code: 'HOST_KEY_NOT_SAVED',
      message: `The new host key cannot be added to ${file}: ${sentenceOf(error)}`,
      remedy: `Make the file writable, or add the line \`${line}\` yourself.`,
    });
  }
}
