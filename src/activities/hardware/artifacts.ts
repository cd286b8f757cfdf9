import { access, constants } from 'node:fs/promises';
import { messageOf, type Finding } from '../../model/errors.js';
import type { Artifacts } from '../../model/spec/etcd-build.js';

const MAKERS = 'https://dl.k8s.io/release';
const FILES = ['kubeadm', 'kubelet', 'kubectl'].flatMap((program) => [program, `${program}.sha256`]);
const ANSWER_LIMIT_MS = 10_000;

export interface ProgramsRequest {
  artifacts?: Artifacts;
  version: string;
  arch: string;
}

/** Not HEAD, which some mirrors refuse. */
async function askFor(url: string, signal: AbortSignal): Promise<void> {
  const response = await fetch(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(ANSWER_LIMIT_MS)]) });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`status ${response.status}`);
}

function reasonOf(error: NodeJS.ErrnoException): string {
  if (error.syscall === 'access') return error.code === 'ENOENT' ? 'no such file' : 'not readable';
  return messageOf(error.cause ?? error).trim() || 'no answer';
}

export async function findKubernetesPrograms(
  { artifacts, version, arch }: ProgramsRequest,
  signal: AbortSignal,
): Promise<Finding[]> {
  const folder = `${(artifacts?.path ?? artifacts?.url ?? MAKERS).replace(/\/+$/, '')}/v${version}/bin/linux/${arch}`;
  const find = (place: string): Promise<void> =>
    artifacts?.path === undefined ? askFor(place, signal) : access(place, constants.R_OK);
  const reasons = await Promise.all(FILES.map((file) => find(`${folder}/${file}`).then(() => undefined, reasonOf)));
  signal.throwIfAborted();
  return [...new Set(reasons.filter((reason) => reason !== undefined))].map((reason) => ({
    code: 'ARTIFACT_MISSING',
    message: `${folder} gives no ${FILES.filter((_, index) => reasons[index] === reason).join(', ')}: ${reason}.`,
    remedy: 'Put each program there beside its .sha256, or correct spec.artifacts.',
  }));
}
