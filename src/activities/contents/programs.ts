import { execFile } from 'node:child_process';
import { delimiter, resolve } from 'node:path';
import { promisify } from 'node:util';
import { RefloatError } from '../../model/errors.js';
import { minorRank } from '../../model/versions.js';

export const PROGRAMS_VARIABLE = 'REFLOAT_PROGRAMS';
const PROBE_MS = 20_000;

export interface Programs {
  etcd: string;
  apiServer: string;
}

async function* installed(program: string): AsyncGenerator<{ path: string; version: string }> {
  const folders = [process.env[PROGRAMS_VARIABLE], process.env.PATH].flatMap((list) => list?.split(delimiter) ?? []);
  for (const folder of new Set(folders.filter(Boolean))) {
    const path = resolve(folder, program);
    const asking = promisify(execFile)(path, ['--version'], { env: {}, timeout: PROBE_MS });
    const version = /[0-9]+\.[0-9]+\.[0-9]+/.exec((await asking.catch(() => ({ stdout: '' }))).stdout)?.[0];
    if (version !== undefined) yield { path, version };
  }
}

async function find(program: string, atLeast: string | undefined): Promise<string> {
  const older: string[] = [];
  for await (const { path, version } of installed(program)) {
    if (atLeast === undefined || minorRank(version) >= minorRank(atLeast)) return path;
    older.push(`${path} is ${version}`);
  }
  const wanted = atLeast === undefined ? program : `${program} ${atLeast.split('.', 2).join('.')} or later`;
  throw new RefloatError({
    code: 'DECODER_MISSING',
    message: `Kubernetes' own kinds are decoded by a scratch API server, and this machine has no ${wanted}${older.length > 0 ? ` (${older.join(', ')})` : ''}.`,
    remedy: `Put etcd and kube-apiserver on PATH, or in a folder that ${PROGRAMS_VARIABLE} names.`,
  });
}

/** An API server older than the data would drop the fields that it does not know, and say nothing. */
export async function findPrograms(kubernetesVersion: string | undefined): Promise<Programs> {
  const [etcd, apiServer] = [find('etcd', '3.4'), find('kube-apiserver', kubernetesVersion)];
  await Promise.allSettled([etcd, apiServer]);
  return { apiServer: await apiServer, etcd: await etcd };
}
