import { createReadStream } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { bundlePath } from '../../distributions/host/files.js';
import type { Artifact } from '../../distributions/kubeadm/build/artifacts.js';
import { fileSetOf } from '../../distributions/kubeadm/build/steps.js';
import { messageOf, RefloatError } from '../../model/errors.js';
import type { PlacedFile } from '../../model/host-file.js';
import type { Seat, UploadSeat } from '../../model/permit.js';
import type { Artifacts } from '../../model/spec/etcd-build.js';
import type { NodeFile } from '../../model/spec/kubeadm.js';
import { stateDirOf } from '../../model/survey.js';
import { uploadFiles } from '../hosts/files.js';
import { readFromWorker } from '../hosts/lend.js';
import { resolveReference } from '../local/references.js';
import { journalOf } from '../planner/activities.js';
import { lastLines } from '../planner/instruction-script.js';
import type { SshPool } from '../ssh/pool.js';
import type { Call } from '../temporal/durable.js';
import { obtainArtifact } from './artifacts.js';

const IMPORT = 'PATH=$PATH:/usr/local/bin; exec ctr --namespace k8s.io images import -';

export interface SupplyRequest extends Omit<UploadSeat, 'to'> {
  artifacts?: Artifacts;
  wanted: Artifact[];
  staging: string;
  files: NodeFile[];
}

export interface Archives {
  folder: string;
  version: string;
}

export function resolveFiles(files: NodeFile[]): Promise<PlacedFile[]> {
  return Promise.all(
    files.map(async ({ path, content, from, mode = from ? '600' : '644' }) => ({
      path,
      content: content ?? (await resolveReference(from!, `The file for ${path}`)),
      mode: parseInt(mode, 8),
    })),
  );
}

export function uploadSet(
  pool: SshPool,
  seat: Omit<UploadSeat, 'to'>,
  files: PlacedFile[],
  signal: AbortSignal,
): Promise<void> {
  const { operation, host, number } = seat;
  const to = bundlePath(fileSetOf({ operation, stateDir: stateDirOf(host) }, number));
  return uploadFiles(journalOf(pool, seat, signal), { number, to }, files);
}

/** Uploads programs beside those that they will replace, and the spec's files. Nothing on the host notices. */
export async function supplyNode(pool: SshPool, request: SupplyRequest, { signal, onProgress }: Call): Promise<void> {
  const { artifacts, wanted, staging, files, number } = request;
  let bytes = 0;
  for (const artifact of wanted) {
    const file = await readFromWorker(await obtainArtifact(artifacts, artifact, signal));
    await journalOf(pool, request, signal).upload(
      number,
      `${staging}/${artifact.name}`,
      file.bytes,
      '700',
      file.content,
    );
    onProgress({ bytes: (bytes += file.bytes) });
  }
  if (files.length > 0) await uploadSet(pool, request, await resolveFiles(files), signal);
}

/** Those in the folder itself, and in the one named for the version. */
export async function archivesIn({ folder, version }: Archives): Promise<string[]> {
  const under = async (place: string): Promise<string[]> =>
    (await readdir(place)).filter((name) => name.endsWith('.tar')).map((name) => join(place, name));
  const missing = (cause: string): RefloatError =>
    new RefloatError({
      code: 'ARTIFACT_MISSING',
      message: `spec.images.archives ${cause}.`,
      remedy: `Put the images' .tar files in that folder, or in v${version} within it.`,
    });
  const common = await under(folder).catch((error: unknown) =>
    Promise.reject(missing(`cannot be read: ${messageOf(error)}`)),
  );
  const all = [...common, ...(await under(join(folder, `v${version}`)).catch(() => []))];
  if (all.length === 0) throw missing(`names ${folder}, which has no .tar file`);
  return all.sort();
}

/** Streamed, so that they take no room on the host but the runtime's. Importing one again changes nothing. */
export async function importImages(pool: SshPool, request: Seat & Archives, { signal }: Call): Promise<void> {
  const shell = pool.shell(request.host);
  await journalOf(pool, request, signal).confirm();
  for (const archive of await archivesIn(request)) {
    const stdin = createReadStream(archive);
    const { code, stderr } = await shell.run(IMPORT, { stdin, signal }).finally(() => stdin.destroy());
    if (code === 0) continue;
    const finding = { host: shell.host, message: `containerd did not import ${archive}.`, log: lastLines(stderr) };
    const remedy = 'Make it again with `ctr images export` or `docker save`.';
    throw new RefloatError({ code: 'ARTIFACT_UNUSABLE', ...finding, remedy }, { transient: code > 128 });
  }
}
