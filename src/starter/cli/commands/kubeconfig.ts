import { lstat, open } from 'node:fs/promises';
import { type Command, InvalidArgumentError } from 'commander';
import { RefloatError, sentenceOf } from '../../../model/errors.js';
import { siteOf } from '../../../model/hosted/target.js';
import { withFile, withOutput, type CommonFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { notBlank } from '../flags/values.js';
import { emit, note } from '../output.js';

interface KubeconfigFlags extends CommonFlags {
  out?: string;
  force?: boolean;
  server?: string;
}

function serverAddress(value: string): string {
  const isWellFormed = /^(https:\/\/[^\s@]+|([\w.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]+)?)$/.test(value);
  if (isWellFormed && URL.canParse(value.includes('://') ? value : `https://${value}`)) return value;
  throw new InvalidArgumentError('Write it as HOST, HOST:PORT or an https:// URL.');
}

function fileExists(file: string): RefloatError {
  const remedy = 'Name another file, or replace it with --force.';
  return new RefloatError({ code: 'FILE_EXISTS', message: `${file} exists already.`, remedy });
}

async function writePrivate(file: string, text: string, force: boolean): Promise<void> {
  try {
    const handle = await open(file, force ? 'w' : 'wx', 0o600);
    try {
      // A file that was there keeps its mode, and a device must keep its own.
      if ((await handle.stat()).isFile()) await handle.chmod(0o600);
      await handle.writeFile(text);
    } finally {
      await handle.close();
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') throw fileExists(file);
    const message = `${file} cannot be written: ${sentenceOf(error)}`;
    throw new RefloatError({
      code: 'FILE_UNWRITABLE',
      message,
      remedy: 'Name a file in a folder that you may write to.',
    });
  }
}

async function kubeconfig(cluster: string | undefined, flags: KubeconfigFlags): Promise<void> {
  const [{ loadTarget }, { prepareSshAccess }, { adminKubeconfig }, { stringify }] = await Promise.all([
    import('../../../activities/local/documents.js'),
    import('../ssh-prompts.js'),
    import('../../../activities/certificates/admin-kubeconfig.js'),
    import('yaml'),
  ]);
  const { out, force = false } = flags;
  const target = await loadTarget(flags.file, cluster);
  if (out !== undefined && !force && (await lstat(out).catch(() => undefined))) throw fileExists(out);
  await prepareSshAccess(target.hosts);

  const { host, server, notAfter, document, passedOver } = target.hosted
    ? await (
        await import('../../../activities/hosted/kubeconfig.js')
      ).hostedKubeconfig(siteOf(target.hosted), flags.server)
    : await adminKubeconfig(target, flags.server);
  for (const finding of passedOver) note(`Passed over ${finding.host}: ${finding.message}`);
  if (notAfter !== undefined && Date.parse(notAfter) <= Date.now()) {
    note(`Warning: its certificate expired at ${notAfter}. Run \`refloat certs renew\`, and then this again.`);
  }
  // kubectl reads YAML 1.1, in which a cluster named "no" must be quoted.
  const text = stringify(document, { lineWidth: 0, version: '1.1' });
  if (out === undefined) return emit(flags, document, text);
  await writePrivate(out, text, force);
  const result = { version: 1, cluster: target.name, file: out, host, server, notAfter };
  emit(flags, result, `Wrote ${out}, for ${server}, from ${host}.`);
}

export function register(program: Command): void {
  const command = withOutput(withFile(program.command('kubeconfig')))
    .description("print an administrator's kubeconfig")
    .argument('[cluster]', 'needed when the file has several')
    .option('--out <file>', 'write it to a file that only you can read', notBlank)
    .option('--force', 'replace that file if it exists')
    .option('--server <address>', 'where to reach the API: HOST, HOST:PORT or a URL', serverAddress)
    .action(kubeconfig);
  withExamples(command, 'refloat kubeconfig --out main.kubeconfig', 'refloat kubeconfig --server 10.0.0.100:6443');
}
