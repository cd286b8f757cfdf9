import { readFile, stat } from 'node:fs/promises';
import { messageOf, type Finding } from '../../model/errors.js';
import { manifestSchema, type Manifest } from '../../model/snapshot.js';
import { systemCode } from '../snapshots/errors.js';

const MAX_MANIFEST_BYTES = 1024 ** 2;

export type ManifestReading = { manifest: Manifest; problem?: never } | { manifest?: never; problem: Finding };

/** Undefined when there is no such file. */
export async function readManifest(path: string): Promise<ManifestReading | undefined> {
  const damaged = (fault: string): ManifestReading => ({
    problem: {
      code: 'MANIFEST_DAMAGED',
      message: `The manifest ${path} ${fault}.`,
      remedy: 'The snapshot beside it may be whole: give its path in place of its name, or delete it.',
    },
  });

  let json: unknown;
  try {
    const stats = await stat(path);
    if (!stats.isFile() || stats.size > MAX_MANIFEST_BYTES) return damaged('is not a small file');
    json = JSON.parse((await readFile(path, 'utf8')).replace(/^\uFEFF/, ''));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'].includes(systemCode(error) ?? '')) return undefined;
    return damaged(error instanceof SyntaxError ? 'is not JSON' : `cannot be read: ${messageOf(error)}`);
  }

  const version = (json as { version?: unknown } | null)?.version;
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
