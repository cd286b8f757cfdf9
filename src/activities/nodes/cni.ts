import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { ApiContact } from '../../model/contact.js';
import { messageOf, RefloatError } from '../../model/errors.js';
import type { Cni } from '../../model/spec/kubeadm.js';
import { resolveReference } from '../local/references.js';
import { journalOf } from '../planner/activities.js';
import { lastLines } from '../planner/instruction-script.js';
import type { SshPool } from '../ssh/pool.js';

type Helm = NonNullable<Cni['helm']>;

const RENDERED_BYTES = 256 * 1024 * 1024;
/** A context's namespace is only a default, where kubectl's flag would refuse objects of any other. */
const APPLY = `PATH=$PATH:/usr/local/bin:/opt/bin
config=$(mktemp) && trap 'rm -f "$config"' EXIT && cat "$1" >"$config" || exit
kubectl --kubeconfig "$config" config set-context --current --namespace "$3" >/dev/null </dev/null || exit
kubectl --kubeconfig "$config" --server "$2" --tls-server-name kubernetes \\
  apply --server-side --force-conflicts --field-manager refloat -f -`;
const USUAL_NAMESPACE = 'kube-system';

export interface CniRequest {
  cni: Cni;
  version: string;
}

const manifestsOf = ({ manifests = [] }: Cni): Promise<string[]> =>
  Promise.all(manifests.map((reference) => resolveReference(reference, 'network.cni.manifests')));

const valuesOf = async ({ values }: Helm): Promise<string> =>
  values ? resolveReference(values, 'network.cni.helm.values') : '';

async function render(helm: Helm, version: string, signal: AbortSignal): Promise<string> {
  const { chart, name = 'cni', namespace = USUAL_NAMESPACE } = helm;
  const flags = [
    `--namespace=${namespace}`,
    `--kube-version=${version}`,
    '--include-crds',
    '--skip-tests',
    '--values=-',
  ];
  const args = ['template', ...flags, ...(helm.version ? [`--version=${helm.version}`] : []), '--', name, chart];
  const values = await valuesOf(helm);
  const running = promisify(execFile)('helm', args, { maxBuffer: RENDERED_BYTES, signal });
  running.child.stdin?.on('error', () => undefined).end(values);
  const { stdout } = await running.catch((error: Error & { code?: unknown; stderr?: string }) => {
    throw new RefloatError({
      code: 'CNI_FAILED',
      message: error.code === 'ENOENT' ? 'The worker has no helm on its PATH.' : `helm could not render ${chart}.`,
      remedy: 'Mend that, or render the chart yourself and name the result in network.cni.manifests.',
      log: lastLines(error.stderr ?? messageOf(error)),
    });
  });
  return stdout;
}

export async function chartFiles(chart: string): Promise<Buffer[]> {
  if (!(await stat(chart)).isDirectory()) return [await readFile(chart)];
  const paths = (await readdir(chart, { recursive: true })).sort();
  return Promise.all(paths.map((path) => readFile(join(chart, path)).catch(() => Buffer.alloc(0))));
}

/** Of what it is made from, since a chart may render new keys each time. It fails if the CNI could not be applied. */
export async function digestCni({ cni, version }: CniRequest, signal: AbortSignal): Promise<string> {
  const parts: (string | Buffer)[] = await manifestsOf(cni);
  if (cni.helm) {
    const { chart, version: release, name, namespace } = cni.helm;
    await render(cni.helm, version, signal);
    parts.push(JSON.stringify([release, name, namespace]), await valuesOf(cni.helm));
    parts.push(...(chart.includes('://') ? [chart] : await chartFiles(chart)));
  }
  return parts.reduce((hash, part) => hash.update(part).update('\0'), createHash('sha256')).digest('hex');
}

/** Manifests may hold secrets, so they reach kubectl by its input, and no journal keeps them. */
export async function applyCni(pool: SshPool, request: ApiContact & CniRequest, signal: AbortSignal): Promise<void> {
  const { host, api, cni, version } = request;
  const shell = pool.shell(host);
  await journalOf(pool, request, signal).confirm();
  const texts = (await manifestsOf(cni)).map((stdin) => ({ stdin, namespace: 'default' }));
  if (cni.helm)
    texts.push({ stdin: await render(cni.helm, version, signal), namespace: cni.helm.namespace ?? USUAL_NAMESPACE });
  for (const { stdin, namespace } of texts) {
    const { code, stderr } = await shell.run(APPLY, { args: [api.kubeconfig, api.url, namespace], stdin, signal });
    if (code === 0) continue;
    const finding = { host: shell.host, message: 'kubectl could not apply the CNI.', log: lastLines(stderr) };
    // A custom resource is refused until the definition that came with it is served.
    const transient = code > 128 || /ensure CRDs are installed|connection .* refused/.test(stderr);
    throw new RefloatError(
      { code: 'CNI_FAILED', ...finding, remedy: 'Mend what it names, and apply again.' },
      { transient },
    );
  }
}
