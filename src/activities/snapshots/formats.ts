import type { RefloatError } from '../../model/errors.js';
import { notEtcd } from './errors.js';

interface Format {
  name: string;
  /** In Latin-1, one character to a byte. */
  magic: string;
  offset?: number;
  remedy?: string;
}

const unpackWith = (command: string): string => `Unpack it with \`${command}\`, and give the snapshot that comes out.`;
const DECRYPT = 'Decrypt it, and give the snapshot that comes out.';

const GZIP: Format = { name: 'a gzip file', magic: '\x1f\x8b', remedy: unpackWith('gunzip') };
const ZIP: Format = { name: 'a zip file', magic: 'PK\x03\x04', remedy: unpackWith('unzip') };
const AGE: Format = { name: 'a file encrypted with age', magic: 'age-encryption.org/', remedy: DECRYPT };
const EMPTY_ZIP: Format = { name: 'an empty zip file', magic: 'PK\x05\x06' };

const FORMATS: Format[] = [
  GZIP,
  ZIP,
  EMPTY_ZIP,
  { name: 'a zstd file', magic: '\x28\xb5\x2f\xfd', remedy: unpackWith('zstd -d') },
  { name: 'an xz file', magic: '\xfd7zXZ\0', remedy: unpackWith('xz -d') },
  { name: 'a bzip2 file', magic: 'BZh', remedy: unpackWith('bzip2 -d') },
  { name: 'an lz4 file', magic: '\x04\x22\x4d\x18', remedy: unpackWith('lz4 -d') },
  { name: 'a tar archive', magic: 'ustar', offset: 257, remedy: unpackWith('tar -xf') },
  AGE,
  { name: 'a file encrypted with age', magic: '-----BEGIN AGE ENCRYPTED', remedy: DECRYPT },
  { name: 'a file encrypted with PGP', magic: '-----BEGIN PGP MESSAGE', remedy: DECRYPT },
  { name: 'a file encrypted with openssl', magic: 'Salted__', remedy: DECRYPT },
  { name: 'an SQLite database', magic: 'SQLite format 3\0' },
];

function formatOf(head: Buffer): Format | undefined {
  return FORMATS.find(({ magic, offset = 0 }) => head.toString('latin1', offset, offset + magic.length) === magic);
}

export function packingOf(head: Buffer): 'gzip' | 'zip' | 'age' | undefined {
  const format = formatOf(head);
  if (format === GZIP) return 'gzip';
  if (format === AGE) return 'age';
  return format === ZIP ? 'zip' : undefined;
}

/** The refusal of a file that does not begin as a database, saying what it seems to be. */
export function foreignFile(label: string, head: Buffer): RefloatError {
  const format = formatOf(head);
  if (format) return notEtcd(label, `it looks like ${format.name}`, format.remedy);
  if (head.every((byte) => byte === 0)) return notEtcd(label, 'it begins with nothing but zeros');
  const isText = head.every((byte) => byte >= 0x20 || [0x09, 0x0a, 0x0d].includes(byte));
  return notEtcd(label, isText ? 'it looks like text' : 'it does not begin as a database does');
}
