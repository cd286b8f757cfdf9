import type { Finding } from '../../model/errors.js';
import { drillSchema, type Manifest } from '../../model/snapshot.js';
import { COMPANION_SUFFIXES, DATA_SUFFIXES, dataFile, DRILL_SUFFIX, MANIFEST_SUFFIX } from './layout.js';
import type { Lease } from './leases.js';
import { parseJson, readManifest } from './manifests.js';
import type { Item, Shelf } from './shelf.js';
import type { StoreEntry } from './store.js';

/** A snapshot's files that are there. The manifest is last, so that a delete cut short can be made again. */
function filesOf(name: string, manifest: Manifest | undefined, listed: Map<string, Item>): string[] {
  const data = manifest
    ? dataFile(name, manifest)
    : DATA_SUFFIXES.map((suffix) => name + suffix).find((file) => listed.has(file));
  const companions = (['site', 'secrets'] as const).filter((kind) => !manifest || manifest[kind]);
  const suffixes = [...companions.map((kind) => COMPANION_SUFFIXES[kind]), DRILL_SUFFIX, MANIFEST_SUFFIX];
  return data === undefined ? [] : [data, ...suffixes.map((one) => name + one)].filter((file) => listed.has(file));
}

export function companionFinding(problem: Finding): Finding {
  const remedy = 'The snapshot can still be restored, but not with --map. Copy the file back, or save a new snapshot.';
  return { ...problem, remedy };
}

function companionProblemsOf(shelf: Shelf, manifest: Manifest, listed: Map<string, Item>): Finding[] {
  return (['site', 'secrets'] as const).flatMap((kind) => {
    const [file, saved] = [manifest.name + COMPANION_SUFFIXES[kind], manifest[kind]];
    const problem = saved && sizeProblem(shelf.placeOf(file), listed.get(file)?.size, saved.size);
    return problem ? companionFinding(problem) : [];
  });
}

/** Sizes come from the listing, so only the manifest and the drill are read. */
export async function readEntry(
  shelf: Shelf,
  name: string,
  listed: Map<string, Item>,
  leases: Lease[],
): Promise<StoreEntry | undefined> {
  const item = listed.get(name + MANIFEST_SUFFIX);
  const reading = item && (await readManifest(shelf, name + MANIFEST_SUFFIX, item.size));
  if (!reading) return undefined;
  const files = filesOf(name, reading.manifest, listed);
  const data = reading.manifest ? dataFile(name, reading.manifest) : files[0];
  // With no data beside it, a JSON file that is not a manifest is someone else's.
  if (data === undefined) return undefined;

  const drilled = listed.has(name + DRILL_SUFFIX) ? await shelf.read(name + DRILL_SUFFIX) : undefined;
  const drill = drilled && drillSchema.safeParse(parseJson(drilled)).data;
  const entry = {
    name,
    path: shelf.placeOf(data),
    files: files.map((file) => shelf.placeOf(file)),
    usedBy: leases.filter((lease) => lease.name === name).map(({ operation }) => operation),
    ...(drill && { drill }),
  };
  if (reading.problem) return { ...entry, time: listed.get(data)?.time ?? item.time, problem: reading.problem };

  // The files may have been renamed by hand.
  const manifest = { ...reading.manifest, name };
  const problem = sizeProblem(entry.path, listed.get(data)?.size, manifest.storedSize ?? manifest.size);
  const companionProblems = companionProblemsOf(shelf, manifest, listed);
  return {
    ...entry,
    time: Date.parse(manifest.createdAt),
    manifest,
    ...(problem && { problem }),
    ...(companionProblems.length > 0 && { companionProblems }),
    ...(reading.manifest.name !== name && { savedAs: reading.manifest.name }),
  };
}

/** All that a listing shows to be wrong with a snapshot. */
export const problemsOf = ({ problem, companionProblems = [] }: StoreEntry): Finding[] =>
  problem ? [problem] : companionProblems;

export function sizeProblem(path: string, size: number | undefined, saved: number): Finding | undefined {
  if (size === saved) return undefined;
  const remedy = 'Copy it back from elsewhere, or use another snapshot and delete this one.';
  if (size === undefined) return { code: 'SNAPSHOT_MISSING', message: `${path} is gone from the store.`, remedy };
  if (size === 0) return { code: 'SNAPSHOT_EMPTY', message: `${path} is empty.`, remedy };
  const sizes = `it has ${size} bytes, and had ${saved} when it was saved`;
  return size < saved
    ? { code: 'SNAPSHOT_TRUNCATED', message: `${path} is truncated: ${sizes}.`, remedy }
    : { code: 'SNAPSHOT_MISMATCH', message: `${path} is not the file that its manifest describes: ${sizes}.`, remedy };
}
