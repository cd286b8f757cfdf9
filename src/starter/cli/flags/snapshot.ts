import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { hostPathIn } from '../../../model/host-snapshot.js';

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** A file is told from a name in the store by its slash, and the worker that reads it may run in another folder. */
export function snapshotArgument(snapshot: string): string {
  if (snapshot === 'latest' || /^[a-z][a-z0-9]*:\/\//.test(snapshot)) return snapshot;
  return (snapshot.includes('/') && !hostPathIn(snapshot)) || isFile(snapshot) ? resolve(snapshot) : snapshot;
}
