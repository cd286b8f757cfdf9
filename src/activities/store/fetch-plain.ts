import { rm } from 'node:fs/promises';
import type { AgeKeys } from '../snapshots/age-keys.js';
import { relabelled } from '../snapshots/errors.js';
import type { Transfer } from '../snapshots/transfer.js';
import { plainSnapshot } from '../snapshots/unpack.js';
import type { Shelf } from './shelf.js';

/** The path of a file on a shelf as a plain snapshot, which may be a copy in `scratchDir`. */
export async function fetchPlain(
  shelf: Shelf,
  file: string,
  scratchDir: string,
  options: Transfer & { keys?: AgeKeys },
): Promise<string> {
  const place = shelf.placeOf(file);
  const local = await shelf.obtain(file, scratchDir, options);
  const plain = await plainSnapshot(local, scratchDir, options).catch((error: unknown) => {
    throw relabelled(error, local, place);
  });
  if (local !== place && local !== plain) await rm(local, { force: true });
  return plain;
}
