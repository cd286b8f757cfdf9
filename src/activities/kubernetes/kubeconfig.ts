import { parse } from 'yaml';
import { z } from 'zod';
import { folderOf, resolvePath } from '../../distributions/host/values.js';
import { RefloatError } from '../../model/errors.js';
import { readHostFiles } from '../etcd/certificates.js';
import type { HostShell } from '../ssh/shell.js';

const fields = z.record(z.string(), z.unknown());
const kubeconfigSchema = z.object({
  'current-context': z.string().nullish(),
  contexts: z.array(z.object({ name: z.string(), context: z.object({ cluster: z.string(), user: z.string() }) })),
  clusters: z.array(z.object({ name: z.string(), cluster: fields })),
  users: z.array(z.object({ name: z.string(), user: fields })),
});

/** What a kubeconfig's current context holds, as PEM. `key` is a secret. */
export interface Credentials {
  server: string;
  ca: string;
  cert: string;
  key: string;
}

function currentOf(text: string): Record<string, unknown> | undefined {
  try {
    const config = kubeconfigSchema.parse(parse(text, { logLevel: 'error' }));
    const { context } = config.contexts.find(({ name }) => name === config['current-context']) ?? config.contexts[0]!;
    return {
      ...config.clusters.find(({ name }) => name === context.cluster)?.cluster,
      ...config.users.find(({ name }) => name === context.user)?.user,
    };
  } catch {
    // The parsers' own messages quote the file, which holds a key.
    return undefined;
  }
}

/** Of a kubeconfig that names no file. */
export function credentialsIn(text: string): Credentials | undefined {
  const current = currentOf(text) ?? {};
  const [ca, cert, key] = ['certificate-authority', 'client-certificate', 'client-key'].map((field) => {
    const data = current[`${field}-data`];
    return typeof data === 'string' ? Buffer.from(data, 'base64').toString() : '';
  });
  return ca && cert && key ? { server: String(current.server), ca, cert, key } : undefined;
}

/** Reads a kubeconfig on a host, with the files that it names. */
export async function readKubeconfig(shell: HostShell, path: string): Promise<Credentials> {
  const unreadable = (problem: string): RefloatError =>
    new RefloatError({
      code: 'KUBECONFIG_UNREADABLE',
      host: shell.host,
      message: `${path} ${problem}.`,
      remedy: 'Put it back, or copy it from another server.',
    });
  const text = (await readHostFiles(shell, [path])).get(path);
  if (!text) throw unreadable('is missing, empty or unreadable');
  const current = currentOf(text);
  if (current === undefined) throw unreadable('is not a kubeconfig');

  const pem = async (field: string): Promise<string> => {
    const [data, file] = [current[`${field}-data`], current[field]];
    if (typeof data === 'string' && data !== '') return Buffer.from(data, 'base64').toString();
    const named = typeof file === 'string' ? [resolvePath(folderOf(path), file)] : [];
    const [found] = (await readHostFiles(shell, named)).values();
    if (!found) throw unreadable(`leads to no ${field}`);
    return found;
  };
  const [ca, cert, key] = await Promise.all([
    pem('certificate-authority'),
    pem('client-certificate'),
    pem('client-key'),
  ]);
  return { server: String(current.server), ca, cert, key };
}
