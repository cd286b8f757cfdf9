import { createHash } from 'node:crypto';
import ssh2, { type ParsedKey } from 'ssh2';
import { fromOpenssl } from './openssl-key.js';

export type KeyState =
  | { kind: 'ready'; key: ParsedKey }
  | { kind: 'locked' }
  /** A `.pub` file, which picks a key of the agent. */
  | { kind: 'public' }
  | { kind: 'unusable' };

// Unlocking a key blocks the process for most of a second, so it is done once.
const unlocked = new Map<string, ParsedKey>();

/** Undoes what editors and variables do to a key's text. */
export function tidyKey(text: string): string {
  return `${text.replace(/\r\n?/g, '\n').trim()}\n`;
}

export function readPrivateKey(text: string, passphrase?: string): KeyState {
  const id = createHash('sha256').update(`${text}\0${passphrase}`).digest('hex');
  const key = unlocked.get(id) ?? ssh2.utils.parseKey(fromOpenssl(text, passphrase) ?? text, passphrase);
  if (key instanceof Error) return { kind: isEncrypted(text) ? 'locked' : 'unusable' };
  if (!key.isPrivateKey()) return { kind: 'public' };
  if (passphrase !== undefined) unlocked.set(id, key);
  return { kind: 'ready', key };
}

/** The public half, which a `.pub` file and even a locked key in OpenSSH's format show in the clear. */
export function publicHalfOf(text: string): Buffer | undefined {
  const [, , , publicKey] = opensshFields(text);
  const base64 = /^\S+ (AAAA\S+)/.exec(text)?.[1];
  return publicKey ?? (base64 === undefined ? undefined : Buffer.from(base64, 'base64'));
}

/** ssh2 cannot unlock such a key, whatever the passphrase. */
export function isLockedWithChaCha(text: string): boolean {
  return opensshFields(text)[0]?.toString() === 'chacha20-poly1305@openssh.com';
}

function isEncrypted(text: string): boolean {
  const [cipher] = opensshFields(text);
  return cipher ? cipher.toString() !== 'none' : /^(-----BEGIN |Proc-Type: 4,)ENCRYPTED/m.test(text);
}

/** The cipher, the key derivation, its options and the public key. */
function opensshFields(text: string): Buffer[] {
  const data = Buffer.from(/BEGIN OPENSSH PRIVATE KEY-----([^-]+)/.exec(text)?.[1] ?? '', 'base64');
  const fields: Buffer[] = [];
  let at = 'openssh-key-v1\0'.length;
  while (fields.length < 4 && at + 4 <= data.length) {
    const end = at + 4 + data.readUInt32BE(at);
    fields.push(data.subarray(at + 4, end));
    // A count of keys stands before the public key.
    at = fields.length === 3 ? end + 4 : end;
  }
  return fields;
}
