import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Release } from '../../model/build/setup.js';
import { messageOf, RefloatError } from '../../model/errors.js';
import type { Artifacts } from '../../model/spec/etcd-build.js';
import { cacheKeyOf, fetchToFile, sha256Of } from '../local/download.js';
import { refloatHome } from '../local/home.js';
import { listedSum, unpackPrograms } from './archive.js';

const MAKERS = 'https://github.com/etcd-io/etcd/releases/download';
const SUMS = 'SHA256SUMS';
const INDEX = 'index.json';

export interface ReleaseRequest {
  artifacts?: Artifacts;
  version: string;
  arch: string;
}

export interface Unpacked {
  release: Release;
  folder: string;
  /** The SHA-256 of each program in the folder. */
  programs: Record<string, string>;
}

interface Found {
  file: string;
  source: string;
  sha256: string;
}

const archiveOf = ({ version, arch }: ReleaseRequest): string => `etcd-v${version}-linux-${arch}.tar.gz`;

function missing(request: ReleaseRequest, cause: string): RefloatError {
  const remedy = `Put ${archiveOf(request)} and its ${SUMS} in a folder, and name that in spec.artifacts.`;
  return new RefloatError({ code: 'ARTIFACT_MISSING', message: `${cause}.`, remedy });
}

async function verify(request: ReleaseRequest, folder: string, shownAs: string): Promise<Found> {
  const archive = archiveOf(request);
  const [file, source] = [join(folder, archive), `${shownAs}/${archive}`];
  const list = await readFile(join(folder, SUMS)).catch(() => undefined);
  if (list === undefined) throw missing(request, `${shownAs} has no ${SUMS}, so the archive cannot be checked`);
  const [listed, sha256] = [listedSum(list, archive), await sha256Of(file)];
  if (listed === sha256) return { file, source, sha256 };
  throw new RefloatError({
    code: 'CHECKSUM_MISMATCH',
    message: `${source} has the SHA-256 ${sha256}, and ${SUMS} beside it lists ${listed ?? 'none for it'}.`,
    remedy: "Fetch both again from etcd's release.",
  });
}

/** A mirror has a folder for each version, as the makers do, or everything in one. */
const placesUnder = (base: string, { version }: ReleaseRequest): string[] =>
  [`/v${version}`, ''].map((folder) => base.replace(/\/+$/, '') + folder);

function findInFolder(request: ReleaseRequest, path: string): Promise<Found> {
  const folder = placesUnder(path, request).find((place) => existsSync(join(place, archiveOf(request))));
  if (folder === undefined) throw missing(request, `${path} has no ${archiveOf(request)}`);
  return verify(request, folder, folder);
}

async function download(request: ReleaseRequest, scratch: string, signal: AbortSignal): Promise<Found> {
  const faults: string[] = [];
  for (const place of placesUnder(request.artifacts?.url ?? MAKERS, request)) {
    try {
      for (const name of [SUMS, archiveOf(request)]) await fetchToFile(`${place}/${name}`, join(scratch, name), signal);
    } catch (error) {
      signal.throwIfAborted();
      faults.push(messageOf((error as Error).cause ?? error).trim());
      continue;
    }
    return verify(request, scratch, place);
  }
  const from = request.artifacts?.url ?? MAKERS;
  throw missing(request, `${archiveOf(request)} could not be fetched from ${from}: ${[...new Set(faults)].join('; ')}`);
}

async function readCached(folder: string): Promise<Unpacked | undefined> {
  try {
    const index = JSON.parse(await readFile(join(folder, INDEX), 'utf8')) as Omit<Unpacked, 'folder'>;
    for (const [name, sum] of Object.entries(index.programs))
      if ((await sha256Of(join(folder, name))) !== sum) return undefined;
    return { ...index, folder };
  } catch {
    return undefined;
  }
}

async function fill(folder: string, request: ReleaseRequest, find: (scratch: string) => Promise<Found>): Promise<void> {
  await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
  const scratch = await mkdtemp(`${folder}.part-`);
  try {
    const { file, source, sha256 } = await find(scratch);
    const unpacked = await mkdtemp(join(scratch, 'programs-'));
    const names = await unpackPrograms(file, unpacked, source);
    const sums = await Promise.all(names.map(async (name) => [name, await sha256Of(join(unpacked, name))] as const));
    const release = { version: request.version, arch: request.arch, source, sha256 };
    await writeFile(join(unpacked, INDEX), JSON.stringify({ release, programs: Object.fromEntries(sums) }));
    if (await readCached(folder)) return;
    await rm(folder, { recursive: true, force: true });
    await rename(unpacked, folder);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** A release's programs, checked and in the worker's cache. One from a URL is fetched once, and then needs no network. */
export async function obtainRelease(request: ReleaseRequest, signal: AbortSignal): Promise<Unpacked> {
  const { path, url = MAKERS } = request.artifacts ?? {};
  const local = path === undefined ? undefined : await findInFolder(request, path);
  const key = cacheKeyOf(local ?? url);
  const folder = join(refloatHome(), 'cache', `${archiveOf(request).replace('.tar.gz', '')}-${key}`);
  const cached = await readCached(folder);
  if (cached) return cached;
  const fault = await fill(folder, request, async (scratch) => local ?? download(request, scratch, signal)).catch(
    (error: NodeJS.ErrnoException) => {
      if (error.syscall === undefined) throw error;
      return messageOf(error);
    },
  );
  const filled = await readCached(folder);
  if (filled) return filled;
  throw new RefloatError({
    code: 'NOT_WRITABLE',
    message: `etcd's programs could not be kept in ${dirname(folder)}: ${fault ?? 'they did not read back'}.`,
    remedy: "Check the worker's disk space, and the permissions of REFLOAT_HOME.",
  });
}
