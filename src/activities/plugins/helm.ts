// Runs the worker's own helm against a cluster that it may have no route to.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { messageOf, RefloatError } from '../../model/errors.js';
import { HELM_FILES } from '../../model/plugins/helm.js';
import { hiding } from '../../model/plugins/hiding.js';
import type { PluginHelm } from '../../model/spec/plugin.js';
import { scratchFolder } from '../backups/scratch.js';
import type { KubernetesApi } from '../kubernetes/api.js';
import { resolveBytes, resolveReference } from '../local/references.js';
import { refuseIfConfined } from '../local/trust.js';
import { lastLines } from '../planner/instruction-script.js';

export async function helmFilesOf({
  archive,
  values,
  valuesFrom,
}: PluginHelm): Promise<Record<string, string | Buffer>> {
  return {
    ...(archive && { [HELM_FILES.archive]: await resolveBytes(archive, 'spec.helm.archive') }),
    ...(values !== undefined && { [HELM_FILES.values]: values }),
    ...(valuesFrom && { [HELM_FILES.valuesFrom]: await resolveReference(valuesFrom, 'spec.helm.valuesFrom') }),
  };
}

export async function runHelm(args: string[], signal: AbortSignal, secret = ''): Promise<void> {
  refuseIfConfined("A chart would be installed by the worker's own helm", 'Make the plugin a Kubernetes resource.');
  await promisify(execFile)('helm', args, { signal }).catch((error: Error & { code?: unknown; stderr?: string }) => {
    const [message, remedy] =
      error.code === 'ENOENT'
        ? [
            'The worker has no helm on its PATH.',
            'Install it, or render the chart and name the result in spec.manifestsFrom.',
          ]
        : [`helm ${args.find((word) => !word.startsWith('-'))} failed.`, 'Mend what it names, and apply again.'];
    throw new RefloatError({
      code: 'PLUGIN_FAILED',
      message,
      remedy,
      log: lastLines(hiding([secret])(error.stderr ?? messageOf(error))),
    });
  });
}

/** helm gets a port on loopback that leads to the API, and its files in a private folder that goes when it ends. */
export async function runHelmOn(
  api: KubernetesApi,
  request: { operation: string; files?: Record<string, string | Buffer>; args: (folder: string) => string[] },
  signal: AbortSignal,
): Promise<void> {
  const { ca, cert, key } = await api.login();
  const folder = await mkdtemp(join(await scratchFolder(request.operation), 'helm-'));
  const door = createServer((client) => {
    client.on('error', () => undefined);
    api
      .dial()
      .then((remote) => pipeline(client, remote, client))
      .catch(() => client.destroy());
  });
  try {
    await once(door.listen(0, '127.0.0.1'), 'listening');
    const server = `https://127.0.0.1:${(door.address() as AddressInfo).port}`;
    const kubeconfig = JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [
        {
          name: 'target',
          cluster: { server, 'tls-server-name': 'kubernetes', 'certificate-authority-data': btoa(ca) },
        },
      ],
      users: [{ name: 'admin', user: { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) } }],
      contexts: [{ name: 'target', context: { cluster: 'target', user: 'admin' } }],
    });
    for (const [name, content] of Object.entries({ ...request.files, kubeconfig }))
      await writeFile(join(folder, name), content, { mode: 0o600 });
    await runHelm(
      [`--kubeconfig=${join(folder, 'kubeconfig')}`, '--kube-context=target', ...request.args(folder)],
      signal,
      request.files?.[HELM_FILES.valuesFrom]?.toString(),
    );
  } finally {
    door.close();
    await rm(folder, { recursive: true, force: true });
  }
}
