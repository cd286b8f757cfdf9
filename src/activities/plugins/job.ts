import { valueAt } from '../../model/documents/problem.js';
import { RefloatError } from '../../model/errors.js';
import { hasCondition, nameWithKind, type KubeObject } from '../../model/kube-object.js';
import { timeoutOf } from '../../model/plugins/helm.js';
import { hiding } from '../../model/plugins/hiding.js';
import { jobFilesOf, jobLabelsOf, jobNameOf, jobOf, type JobRequest } from '../../model/plugins/job.js';
import { formatAge } from '../../model/units.js';
import { resolveBytes } from '../local/references.js';
import { ignoring } from '../management-api/api.js';
import { management } from '../management-api/connection.js';
import { diagnose, podsWith } from '../management-api/pods.js';
import { lackAfter } from '../patience.js';

const JOB = { apiVersion: 'batch/v1', kind: 'Job' };
const SECRET = { apiVersion: 'v1', kind: 'Secret' };
const POD_END_MS = 120_000;

/** Deletes the Jobs with these labels, and their Secrets, but for the one named `spared`. */
export async function sweepJobs(namespace: string, labels: Record<string, string>, spared?: string): Promise<void> {
  for (const kind of [JOB, SECRET])
    for (const object of await management.list(kind, namespace, labels))
      if (object.metadata.name !== spared) await management.remove(object);
}

/** Two runs of one plugin never work on a cluster together. */
async function endEarlier(request: JobRequest, signal: AbortSignal): Promise<void> {
  const [namespace, labels, name] = [request.plugin.metadata.namespace!, jobLabelsOf(request), jobNameOf(request)];
  await sweepJobs(namespace, labels, name);
  const runs = ({ metadata, status }: KubeObject): boolean =>
    metadata.labels?.['job-name'] !== name && ['Pending', 'Running'].includes((status as { phase: string }).phase);
  const left = await lackAfter(
    POD_END_MS,
    signal,
    async () => (await podsWith(namespace, labels)).filter(runs).map(nameWithKind)[0],
  );
  if (left)
    throw new RefloatError({
      code: 'PLUGIN_FAILED',
      message: `The ${left} of an earlier run has not ended.`,
      remedy: 'See that its Node is Ready.',
    });
}

async function filesOf(request: JobRequest): Promise<{ data: Record<string, string>; secrets: string[] }> {
  const data: Record<string, string> = {};
  const secrets: string[] = [];
  for (const [key, content] of Object.entries(jobFilesOf(request))) {
    const bytes =
      typeof content === 'string' ? Buffer.from(content) : await resolveBytes(content, `The plugin's ${key}`);
    data[key] = bytes.toString('base64');
    if (typeof content !== 'string' && !key.endsWith('.tgz')) secrets.push(bytes.toString());
  }
  return { data, secrets };
}

function endingOf(job: KubeObject | undefined): 'Complete' | 'Failed' | undefined {
  if (job === undefined || valueAt(job, ['status', 'failed'])) return 'Failed';
  return (['Complete', 'Failed'] as const).find((ending) => hasCondition(job, ending));
}

/** A Job that fails stays for its log, and one that succeeds until `sweepJobs`, so that a lost worker runs neither again. */
export async function runJob(request: JobRequest, signal: AbortSignal): Promise<void> {
  const job = jobOf(request);
  const { name, namespace = '' } = job.metadata;
  const { data, secrets } = await filesOf(request);
  const secret = { ...SECRET, metadata: job.metadata, data };
  await endEarlier(request, signal);
  for (const object of [secret, job]) await management.create(object).catch(ignoring(409));

  const waitMs = timeoutOf(request.plugin);
  await lackAfter(waitMs, signal, async () => (endingOf(await management.get(job)) ? undefined : 'it runs'));
  const ending = endingOf(await management.get(job));
  if (ending === 'Complete') return;
  const { why, log } = await diagnose(await podsWith(namespace, { 'job-name': name }), hiding(secrets));
  await management.remove(secret);
  if (ending === undefined) await management.remove(job);
  throw new RefloatError({
    code: 'PLUGIN_FAILED',
    message: [`The Job ${name} ${ending ? 'failed' : `did not end within ${formatAge(waitMs)}`}.`, why]
      .filter(Boolean)
      .join(' '),
    remedy: 'Correct the spec, or mend the cause and set the annotation refloat.dev/retry.',
    log,
  });
}
