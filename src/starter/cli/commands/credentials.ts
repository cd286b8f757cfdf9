import { join, resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { RefloatError } from '../../../model/errors.js';
import type { PooledTarget } from '../../../model/spares.js';
import { DURATION_PATTERN, toMilliseconds } from '../../../model/units.js';
import { withFile, withOutput, type CommonFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { notBlank } from '../flags/values.js';
import { emit, note } from '../output.js';
import { writeIntoFolder } from '../private-folder.js';

/** X.509's own limit. */
const LONGEST_COMMON_NAME = 64;

interface CredentialsFlags extends CommonFlags {
  out: string;
  force?: boolean;
  commonName: string;
  lifetime: string;
}

function commonName(value: string): string {
  if ([...notBlank(value)].length <= LONGEST_COMMON_NAME && !/\p{Cc}/u.test(value)) return value;
  throw new InvalidArgumentError(`It must be one line of at most ${LONGEST_COMMON_NAME} characters.`);
}

function lifetime(value: string): string {
  if (DURATION_PATTERN.test(value) && toMilliseconds(value) >= toMilliseconds('1m')) return value;
  throw new InvalidArgumentError('Write it as a number and a unit, as in 90d or 12h. The least is 1m.');
}

/** For a Cluster, its external etcd. */
async function loadEtcd(file: string, name: string | undefined): Promise<PooledTarget> {
  const { loadTarget } = await import('../../../activities/local/documents.js');
  const target = await loadTarget(file, name);
  const { cluster } = target;
  if (cluster.kind === 'EtcdCluster') return target;
  if (cluster.spec.etcdRef) return loadTarget(file, cluster.spec.etcdRef.name);
  throw new RefloatError({
    code: 'NOT_SUPPORTED',
    message: `${target.name} is a Kubernetes cluster, whose etcd is for its own API servers alone.`,
    remedy: 'Run `refloat kubeconfig` for access to its API.',
  });
}

async function credentials(cluster: string | undefined, flags: CredentialsFlags): Promise<void> {
  const [{ prepareSshAccess }, { clientCredentials }, { quote }] = await Promise.all([
    import('../ssh-prompts.js'),
    import('../../../activities/certificates/credentials.js'),
    import('shlex'),
  ]);
  const target = await loadEtcd(flags.file, cluster);
  await prepareSshAccess(target.hosts);
  const { endpoints, ca, client, passedOver } = await clientCredentials(target, flags);
  for (const finding of passedOver) note(`Passed over ${finding.host}: ${finding.message}`);
  if (client?.endsWithAuthority) note(`Warning: the CA ends at ${client.notAfter}, and the certificate with it.`);

  const folder = resolve(flags.out);
  const files = [
    { field: 'ca', flag: 'cacert', name: 'ca.crt', text: ca ?? '', mode: 0o644 },
    { field: 'cert', flag: 'cert', name: 'client.crt', text: client?.cert ?? '', mode: 0o644 },
    { field: 'key', flag: 'key', name: 'client.key', text: client?.key ?? '', mode: 0o600 },
  ].filter(({ text }) => text !== '');
  if (files.length > 0) await writeIntoFolder(folder, files, flags.force ?? false);

  const paths = Object.fromEntries(files.map(({ field, name }) => [field, join(folder, name)]));
  const words = [`--endpoints=${endpoints.join(',')}`, ...files.map(({ flag, field }) => `--${flag}=${paths[field]}`)];
  const asks = endpoints.some((url) => url.startsWith('https:')) ? 'asks for no client certificate' : 'uses no TLS';
  const wrote = files.length > 0 ? `Wrote ${files.map(({ name }) => name).join(', ')} in ${folder}.` : 'Wrote nothing.';
  const text = [
    client
      ? `${wrote} The certificate is for ${flags.commonName}, and ends at ${client.notAfter}.`
      : `${target.name} ${asks}. ${wrote}`,
    `Endpoints: ${endpoints.join(', ')}`,
    `etcdctl ${words.map(quote).join(' ')} endpoint health`,
  ].join('\n\n');
  emit(flags, { version: 1, cluster: target.name, endpoints, ...paths, notAfter: client?.notAfter }, text);
}

export function register(program: Command): void {
  const command = withOutput(withFile(program.command('credentials')))
    .description("issue a client certificate for etcd, and print etcd's endpoints")
    .argument('[cluster]', 'needed when the file has several')
    .requiredOption('--out <folder>', 'where to write ca.crt, client.crt and client.key', notBlank)
    .option('--force', 'replace those files if they exist')
    .option('--common-name <name>', 'the etcd user that the certificate stands for', commonName, 'root')
    .option('--lifetime <duration>', 'how long it lasts', lifetime, '365d')
    .action(credentials);
  withExamples(
    command,
    'refloat credentials --out main-client',
    'refloat credentials --out app --common-name app --lifetime 90d -o json',
  );
}
