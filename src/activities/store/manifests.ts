import { messageOf, type Finding } from '../../model/errors.js';
import { manifestSchema, type Manifest } from '../../model/snapshot.js';
import { systemCode } from '../snapshots/errors.js';
import { MANIFEST_SUFFIX, stemOf } from './layout.js';
import type { Shelf } from './shelf.js';

const MAX_MANIFEST_BYTES = 1024 ** 2;

export type ManifestReading = { manifest: Manifest; problem?: never } | { manifest?: never; problem: Finding };

/** Undefined unless it is JSON. */
export function parseJson(content: Buffer | undefined): unknown {
  try {
    return content && JSON.parse(content.toString().replace(/^\uFEFF/, ''));
  } catch {
    return undefined;
  }
}

export const jsonFile = (value: unknown): Buffer => Buffer.from(`${JSON.stringify(value, undefined, 2)}\n`);

/** Undefined when there is no such file. `size` is from a listing. */
export async function readManifest(shelf: Shelf, file: string, size = 0): Promise<ManifestReading | undefined> {
  const path = shelf.placeOf(file);
  const damaged = (fault: string): ManifestReading => ({
    problem: {
      code: 'MANIFEST_DAMAGED',
      message: `The manifest ${path} ${fault}.`,
      remedy: 'The snapshot beside it may be whole: give its path in place of its name, or delete it.',
    },
  });

  if (size > MAX_MANIFEST_BYTES) return damaged('is not a small file');
  let content: Buffer | undefined;
  try {
    content = await shelf.read(file);
  } catch (error) {
    // One file on a disk can fail alone. A failing server says nothing of the snapshot.
    const { cause } = error as Error;
    if (!['EACCES', 'EIO'].includes(systemCode(cause) ?? '')) throw error;
    return damaged(`cannot be read: ${messageOf(cause)}`);
  }
  if (content === undefined) return undefined;
  const json = parseJson(content);
  if (json === undefined) return damaged('is not JSON');

  const version = json instanceof Object && 'version' in json ? json.version : undefined;
  if (typeof version === 'number' && version > 1) {
    return {
      problem: {
        code: 'MANIFEST_TOO_NEW',
        message: `The manifest ${path} is of version ${version}, and this Refloat reads version 1.`,
        remedy: "Upgrade Refloat, or give the snapshot's path in place of its name.",
      },
    };
  }
  const { data: manifest, error } = manifestSchema.safeParse(json);
  return manifest ? { manifest } : damaged(`has no valid ${error.issues[0]?.path.join('.') || 'content'}`);
}

/** The manifest beside a file that was given by its path. A damaged one is passed over: the file may be whole. */
export async function manifestBeside(shelf: Shelf, file: string): Promise<Manifest | undefined> {
  const name = stemOf(file);
  if (name === undefined) return undefined;
  try {
    const item = (await shelf.list(name + MANIFEST_SUFFIX)).get(name + MANIFEST_SUFFIX);
    const manifest = item && (await readManifest(shelf, name + MANIFEST_SUFFIX, item.size))?.manifest;
    return manifest && { ...manifest, name };
  } catch {
    return undefined;
  }
}
