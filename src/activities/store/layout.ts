import { createHash } from 'node:crypto';

export const DATA_SUFFIX = '.db';
export const MANIFEST_SUFFIX = '.json';
/** No snapshot's name begins with a dot. */
export const RECORD_FILE = '.record.json';

const MAX_FOLDER_BYTES = 200;

/** A cluster's name as one visible folder that no other name shares. Ordinary names are kept as they are. */
export function clusterFolder(name: string): string {
  const escaped = name.replace(/^\.|[/\\%~\p{Cc}]/gu, (character) =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
  if (escaped !== '' && Buffer.byteLength(escaped) <= MAX_FOLDER_BYTES) return escaped;
  return `${[...escaped].slice(0, 40).join('')}~${createHash('sha256').update(name).digest('hex').slice(0, 32)}`;
}
