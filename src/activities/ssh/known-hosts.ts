import { createHash, createHmac, randomBytes } from 'node:crypto';
import { matchesPatterns } from './patterns.js';

/** One line of a known_hosts file. */
export interface KnownHost {
  marker?: string;
  hosts: string;
  type: string;
  key: Buffer;
  source: string;
  line: number;
}

export type Verdict = { kind: 'known' } | { kind: 'unknown' } | { kind: 'changed' | 'revoked'; entry: KnownHost };

/** Like OpenSSH, this passes over lines it cannot read. */
export function parseKnownHosts(text: string, source: string): KnownHost[] {
  return text.split(/\r\n?|\n/).flatMap((content, index) => {
    const fields = content.trim().split(/\s+/);
    const marker = fields[0]?.startsWith('@') ? fields.shift() : undefined;
    const [hosts = '#', algorithm = '', base64 = ''] = fields;
    // OpenSSH takes the name of an RSA signature for that of the key.
    const type = algorithm.replace(/^rsa-sha2-(256|512)$/, 'ssh-rsa');
    const key = Buffer.from(base64, 'base64');
    if (hosts.startsWith('#') || type === '' || typeOfKey(key) !== type) return [];
    return [{ marker, hosts, type, key, source, line: index + 1 }];
  });
}

export function typeOfKey(key: Buffer): string {
  return key.length < 4 ? '' : key.toString('latin1', 4, 4 + key.readUInt32BE(0));
}

export function fingerprintOf(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}

export function entriesFor(name: string, entries: KnownHost[]): KnownHost[] {
  return entries.filter(({ hosts }) => {
    if (!hosts.startsWith('|')) return matchesPatterns(name, hosts.toLowerCase().split(','));
    return hosts === hashName(name, Buffer.from(hosts.split('|')[2] ?? '', 'base64'));
  });
}

/** Judges the key that a host showed against the entries for that host. */
export function judgeKey(key: Buffer, entries: KnownHost[]): Verdict {
  const revoked = entries.find((entry) => entry.marker === '@revoked' && entry.key.equals(key));
  if (revoked) return { kind: 'revoked', entry: revoked };
  const trusted = entries.filter((entry) => entry.marker === undefined);
  if (trusted.some((entry) => entry.key.equals(key))) return { kind: 'known' };
  // A key of another type counts as a change, or an impostor would only have to offer a type that is not on file.
  const entry = trusted.find(({ type }) => type === typeOfKey(key)) ?? trusted[0];
  return entry ? { kind: 'changed', entry } : { kind: 'unknown' };
}

export function formatKnownHost(name: string, key: Buffer, hashed: boolean): string {
  return `${hashed ? hashName(name, randomBytes(20)) : name} ${typeOfKey(key)} ${key.toString('base64')}`;
}

function hashName(name: string, salt: Buffer): string {
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;
}
