import { createHash } from 'node:crypto';
import type { Manifest } from '../../model/snapshot.js';

// No suffix ends in another, so the files of two names never collide.
export const DATA_SUFFIXES = ['.db', '.db.gz', '.db.age', '.db.gz.age'];
export const MANIFEST_SUFFIX = '.json';
export const COMPANION_SUFFIXES = { site: '.site', secrets: '.secrets.tar.age' };
export const DRILL_SUFFIX = '.drill';
/** No snapshot's name begins with a dot. */
export const HIDDEN = '.';
export const RECORD_FILE = '.record.json';

const MAX_FOLDER_BYTES = 200;

export function dataFile(name: string, form: Pick<Manifest, 'compression' | 'encryption'>): string {
  return `${name}.db${form.compression ? '.gz' : ''}${form.encryption ? '.age' : ''}`;
}

/** The name in a snapshot's file name or path, whatever its form. */
export function stemOf(file: string): string | undefined {
  return /^(.*)\.db(\.zip|(\.gz)?(\.age)?)$/s.exec(file)?.[1];
}

/** A cluster's name as one visible folder that no other name shares. Ordinary names are kept as they are. */
export function clusterFolder(name: string): string {
  const escaped = name.replace(/^\.|[/\\%~\p{Cc}]/gu, (character) =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
  if (escaped !== '' && Buffer.byteLength(escaped) <= MAX_FOLDER_BYTES) return escaped;
  return `${[...escaped].slice(0, 40).join('')}~${createHash('sha256').update(name).digest('hex').slice(0, 32)}`;
}
