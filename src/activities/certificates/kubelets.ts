import { Readable } from 'node:stream';
import { distributionOf } from '../../distributions/index.js';
import { dueKubeletCertificates } from '../../model/certificates/inventory.js';
import { RefloatError } from '../../model/errors.js';
import type { Instruction } from '../../model/instruction.js';
import type { WorkerOutcome } from '../../model/kubernetes.js';
import type { Host } from '../../model/resources.js';
import { stateDirOf } from '../../model/survey.js';
import { readHostFiles } from '../etcd/certificates.js';
import { restartWorkers, type RestartRequest } from '../kubernetes/workers.js';
import { parseCertificates } from '../local/pem.js';
import { lastLines, runReadOnly } from '../planner/instruction-script.js';
import type { Journal } from '../planner/journal.js';
import type { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';
import { inspectHost, type Found } from './inventory.js';

export interface KubeletRequest extends RestartRequest {
  withinMs: number;
  /** On `server`: the cluster's CA, and what prints a certificate for the subject that is added to its arguments. */
  issuer: { caFile: string; instruction: Instruction };
}

/** The old certificate is the worker's proof of who it is, so a host of another cluster gets nothing. */
async function issueLike(
  server: HostShell,
  { issuer }: KubeletRequest,
  { certificate: { file, subject }, x509 }: Found,
  signal: AbortSignal,
): Promise<Buffer> {
  const authorities = parseCertificates((await readHostFiles(server, [issuer.caFile])).get(issuer.caFile) ?? '');
  if (!subject.startsWith('system:node:') || !authorities.some(({ publicKey }) => x509.verify(publicKey))) {
    throw new RefloatError({
      code: 'NOT_ONE_CLUSTER',
      message: `${file} is not a Node's certificate from this cluster's CA.`,
      remedy: 'Check the address, or join the host again.',
    });
  }
  const instruction = { ...issuer.instruction, args: [...issuer.instruction.args, subject] };
  const { code, stdout, stderr } = await runReadOnly(server, instruction, signal);
  if (code === 0) return Buffer.from(stdout);
  throw new RefloatError({
    code: 'STEP_FAILED',
    message: `${server.host} could not issue its certificate: ${lastLines(stderr).slice(-2).join('; ')}.`,
    remedy: 'Mend what that names.',
  });
}

/** Renews one batch of kubelets. Each new key passes through memory alone, into a file that only root can read. */
export function renewKubelets(pool: SshPool, request: KubeletRequest, signal: AbortSignal): Promise<WorkerOutcome[]> {
  const { layout, permit, withinMs } = request;
  const kubelet = distributionOf(layout).certificates!.kubelet!;

  return restartWorkers(pool, request, signal, async (host: Host, journal: Journal) => {
    const { summary, found } = await inspectHost(pool.shell(host), host, 'worker', layout);
    const due = dueKubeletCertificates(summary, withinMs);
    const client = found.find(({ certificate }) => certificate.kind === 'kubelet-client' && due.includes(certificate));
    if (client) {
      const pem = await issueLike(pool.shell(request.server), request, client, signal);
      await journal.upload(1, kubelet.uploadPath(stateDirOf(host)), pem.length, '600', Readable.from([pem]));
    }
    return kubelet.install(stateDirOf(host), permit.operation, due);
  });
}
