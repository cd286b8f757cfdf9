import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Artifact } from '../../distributions/kubeadm/build/artifacts.js';
import { messageOf, RefloatError } from '../../model/errors.js';
import type { Artifacts } from '../../model/spec/etcd-build.js';
import { cacheKeyOf, fetchToFile, sha256Of } from '../local/download.js';
import { refloatHome } from '../local/home.js';
import { listedSum } from '../provisioning/archive.js';

/** Every host gets the same files, which need hashing once for as long as they stay as they are. */
const hashes = new Map<string, Promise<string>>();

async function hashOf(file: string): Promise<string> {
  const { ino, size, ctimeMs } = await stat(file);
  const key = [file, ino, size, ctimeMs].join();
  if (!hashes.has(key)) hashes.set(key, sha256Of(file));
  return hashes.get(key)!.catch((error: Error) => (hashes.delete(key), Promise.reject(error)));
}

function missing({ path, sums }: Artifact, cause: string): RefloatError {
  const remedy = `Put ${path} and ${basename(sums)}, as its makers publish them, in a folder, and name that in spec.artifacts.`;
  return new RefloatError({ code: 'ARTIFACT_MISSING', message: `${cause}.`, remedy });
}

async function verify(artifact: Artifact, file: string, source: string): Promise<void> {
  const list = await readFile(join(dirname(file), basename(artifact.sums))).catch(() => undefined);
  if (list === undefined)
    throw missing(artifact, `${source} has no ${basename(artifact.sums)} beside it, so it cannot be checked`);
  // Kubernetes' own have the sum alone.
  const listed = listedSum(list, basename(file)) ?? /^\W*([0-9a-f]{64})\s*$/i.exec(list.toString())?.[1]?.toLowerCase();
  const actual = await hashOf(file);
  if (listed === actual) return;
  throw new RefloatError({
    code: 'CHECKSUM_MISMATCH',
    message: `${source} has the SHA-256 ${actual}, and ${basename(artifact.sums)} beside it lists ${listed ?? 'none for it'}.`,
    remedy: 'Fetch both again from their makers.',
  });
}

async function download(artifact: Artifact, base: string, folder: string, signal: AbortSignal): Promise<void> {
  await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
  const scratch = await mkdtemp(`${folder}.part-`);
  try {
    for (const path of [artifact.sums, artifact.path]) {
      await fetchToFile(`${base}/${path}`, join(scratch, basename(path)), signal).catch((error: Error) => {
        signal.throwIfAborted();
        throw missing(artifact, `${base}/${path} could not be fetched: ${messageOf(error.cause ?? error).trim()}`);
      });
    }
    await verify(artifact, join(scratch, basename(artifact.path)), `${base}/${artifact.path}`);
    await rename(scratch, folder).catch((error: Error) => (existsSync(folder) ? undefined : Promise.reject(error)));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** The checked file on the worker. One from a URL is fetched once, and then needs no network. */
export async function obtainArtifact(
  artifacts: Artifacts | undefined,
  artifact: Artifact,
  signal: AbortSignal,
): Promise<string> {
  if (artifacts?.path !== undefined) {
    const file = join(artifacts.path, artifact.path);
    if (!existsSync(file)) throw missing(artifact, `${artifacts.path} has no ${artifact.path}`);
    return verify(artifact, file, file).then(() => file);
  }
  const base = (artifacts?.url ?? artifact.makers).replace(/\/+$/, '');
  const folder = join(refloatHome(), 'cache', `${artifact.name}-${cacheKeyOf([base, artifact])}`);
  const file = join(folder, basename(artifact.path));
  if (
    await verify(artifact, file, file).then(
      () => true,
      () => false,
    )
  )
    return file;
  await rm(folder, { recursive: true, force: true });
  await download(artifact, base, folder, signal);
  return file;
}
