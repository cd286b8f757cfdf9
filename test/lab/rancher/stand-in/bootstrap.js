// The bootstrap data: the files that all servers share, kept in the datastore under the token.
import { createCipheriv, createDecipheriv, pbkdf2Sync, randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { write } from './files.js';
import { log } from './log.js';
import { inServer } from './settings.js';
import { sha256 } from './token.js';

export const PREFIX = '/bootstrap';
const CLOCK_SKEW = 3000;
const FILES = {
  ETCDServerCA: 'tls/etcd/server-ca.crt',
  ETCDServerCAKey: 'tls/etcd/server-ca.key',
  ETCDPeerCA: 'tls/etcd/peer-ca.crt',
  ETCDPeerCAKey: 'tls/etcd/peer-ca.key',
  ServerCA: 'tls/server-ca.crt',
  ServerCAKey: 'tls/server-ca.key',
  ClientCA: 'tls/client-ca.crt',
  ClientCAKey: 'tls/client-ca.key',
  ServiceKey: 'tls/service.key',
  PasswdFile: 'cred/passwd',
  RequestHeaderCA: 'tls/request-header-ca.crt',
  RequestHeaderCAKey: 'tls/request-header-ca.key',
  IPSECKey: 'cred/ipsec.psk',
  EncryptionConfig: 'cred/encryption-config.json',
};

export const tokenHash = (password) => sha256(password).slice(0, 12);
export const storageKey = (password) => `${PREFIX}/${tokenHash(password)}`;
const cipherKey = (password, salt) => pbkdf2Sync(password, salt, 4096, 32, 'sha1');

export function seal(password, data) {
  const [salt, nonce] = [randomBytes(8).toString('hex'), randomBytes(12)];
  const cipher = createCipheriv('aes-256-gcm', cipherKey(password, salt), nonce);
  const sealed = Buffer.concat([
    nonce,
    cipher.update(`${JSON.stringify(data)}\n`),
    cipher.final(),
    cipher.getAuthTag(),
  ]);
  return `${salt}:${sealed.toString('base64')}`;
}

/** The data among `stored`, the datastore's keys under the prefix; undefined when there are none. */
export function unseal(password, stored) {
  if (stored.size === 0) return undefined;
  const value = stored.get(storageKey(password));
  if (!value) throw new Error('bootstrap data already found and encrypted with different token');
  const [salt, base64] = value.split(':');
  const sealed = Buffer.from(base64, 'base64');
  const cipher = createDecipheriv('aes-256-gcm', cipherKey(password, salt), sealed.subarray(0, 12));
  cipher.setAuthTag(sealed.subarray(-16));
  return JSON.parse(Buffer.concat([cipher.update(sealed.subarray(12, -16)), cipher.final()]));
}

export function fromDisk() {
  const present = Object.entries(FILES).filter(([, file]) => existsSync(inServer(file)));
  const describe = (path) => ({ Timestamp: statSync(path).mtime, Content: readFileSync(path, 'base64') });
  return Object.fromEntries(present.map(([key, file]) => [key, describe(inServer(file))]));
}

export function toDisk(data) {
  for (const [key, { Timestamp, Content }] of Object.entries(data)) {
    write(inServer(FILES[key]), Buffer.from(Content, 'base64'));
    utimesSync(inServer(FILES[key]), new Date(Timestamp), new Date(Timestamp));
  }
}

/** The datastore wins, unless a file that differs is newer. With one of the folders gone, nothing is compared. */
export function reconcile(data) {
  log.info('Reconciling bootstrap data between datastore and disk');
  const isFilled = (folder) => existsSync(inServer(folder)) && readdirSync(inServer(folder)).length > 0;
  if (!['cred', 'tls', 'tls/etcd'].every(isFilled)) return toDisk(data);
  const disk = fromDisk();
  const differing = Object.keys(data).filter((key) => disk[key]?.Content !== data[key].Content);
  const newer = differing.filter((key) => disk[key]?.Timestamp - new Date(data[key].Timestamp) >= CLOCK_SKEW);
  if (newer.length > 0) {
    const paths = newer.map((key) => inServer(FILES[key])).join(', ');
    throw new Error(
      `${paths} newer than datastore and could cause a cluster outage. Remove the file(s) from disk and restart to be recreated from datastore.`,
    );
  }
  if (differing.length > 0) toDisk(data);
}
