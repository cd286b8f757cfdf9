import { RefloatError } from '../../model/errors.js';
import type { SnapshotFacts } from '../../model/snapshot.js';
import type { SnapshotSource } from '../../model/source.js';
import { schemeOf } from '../../model/store-url.js';
import { labelOfPacked } from '../snapshots/archives.js';
import { inspectSnapshot } from '../snapshots/inspect.js';
import type { Transfer } from '../snapshots/transfer.js';
import { plainSnapshot } from '../snapshots/unpack.js';
import type { LocatedSnapshot } from './locate.js';

/** Fetches and unpacks a snapshot if need be, checks it, and holds it to its manifest. The caller removes `scratchDir`. */
export async function verifySnapshot(
  { path, manifest, fetch }: LocatedSnapshot,
  scratchDir: string,
  options: { allowDbFile?: boolean } & Transfer = {},
): Promise<{ plainPath: string; facts: SnapshotFacts }> {
  const plainPath = await (fetch ? fetch(scratchDir, options) : plainSnapshot(path, scratchDir, options));
  const label = plainPath === path || schemeOf(path) !== undefined ? path : labelOfPacked(path);
  const facts = await inspectSnapshot(plainPath, { ...options, label });

  if (manifest && manifest.sha256 !== facts.sha256) {
    throw new RefloatError({
      code: 'SNAPSHOT_MISMATCH',
      message: `${label} is not the file that its manifest describes: its SHA-256 is ${facts.sha256}, not ${manifest.sha256}.`,
      remedy: 'Use another snapshot. To use this one, of unknown origin, give a copy that has no manifest beside it.',
    });
  }
  return { plainPath, facts };
}

/** Verifies a snapshot, and describes it for a workflow, whose later steps read it on this machine. */
export async function verified(
  located: LocatedSnapshot,
  scratchDir: string,
  options: { allowDbFile?: boolean } & Transfer,
): Promise<Omit<SnapshotSource, 'kind'>> {
  const { name, path, manifest, createdAt, warnings } = located;
  const { plainPath, facts } = await verifySnapshot(located, scratchDir, options);
  return {
    name,
    manifest,
    createdAt,
    warnings,
    facts,
    ...(schemeOf(path) ? { path: plainPath, url: path } : { path }),
  };
}
