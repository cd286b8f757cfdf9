import { Option, type Command } from 'commander';
import { KUBERNETES_DISTRIBUTIONS } from '../../../model/kubernetes.js';
import { withFile, withOutput } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { notBlank, repeated } from '../flags/values.js';
import type { InitFlags } from '../init/draft.js';
import type { StoreFlags } from '../init/find-backup.js';

const FOR_STORES = /^--(snapshot|age-identity|s3-.*)$/;
const FOR_HOSTS = /^--(distribution|store|state-dir|unit|start|stop|etcd-.*)$/;

const EXAMPLES = [
  'refloat init ops@10.0.0.11',
  'refloat init ops@10.0.0.11 -i ~/.ssh/id_ed25519 -J guest@bastion --name prod',
  'refloat init --from-store s3://backups/prod --age-identity ./age.key',
];

export function register(program: Command): void {
  withOutput(withFile(withExamples(program.command('init'), ...EXAMPLES)))
    .description('discover a cluster over SSH, or find it in its backups, and write its file')
    .argument('[hosts...]', 'one host of the cluster or more, each as [USER@]HOST[:PORT]')
    .option('--name <cluster>', "the cluster's name", notBlank, 'main')
    .addOption(
      new Option('--distribution <kind>', 'what to look for (default: what the hosts have)').choices([
        ...KUBERNETES_DISTRIBUTIONS,
        'etcd',
      ]),
    )
    .option('--store <folder>', 'where snapshots are kept (default: backups, beside the file)', notBlank)
    .option('--force', 'replace the file if it exists')
    .option('--dry-run', 'print the file, and write nothing')
    .optionsGroup('From backups, with every host lost:')
    .option('--from-store <url>', 'a folder or s3://BUCKET/PREFIX, in place of hosts', notBlank)
    .option('--snapshot <name>', 'the backup to read (default: the newest)', notBlank)
    .option('--age-identity <file>', 'the key that opens the backups', notBlank)
    .option('--s3-endpoint <url>', "the S3 server (default: $AWS_ENDPOINT_URL, or AWS's own)", notBlank)
    .option('--s3-region <name>', 'its region', notBlank)
    .option('--s3-ca <file>', 'the CA of its certificate', notBlank)
    .optionsGroup('SSH:')
    .option('-i, --identity <file>', 'the private key to log in with', notBlank)
    .option('--known-hosts <file>', 'the trusted host keys', notBlank)
    .option('-J, --jump <hosts>', 'jump hosts, as [USER@]HOST[:PORT] with commas between', repeated)
    .option('-F, --ssh-config <file>', 'an OpenSSH client configuration, in place of ~/.ssh/config', notBlank)
    .addOption(
      new Option('--transport <kind>', 'with system, your own ssh program connects').choices(['builtin', 'system']),
    )
    .option('--no-sudo', 'work as the login, not as root')
    .option('--state-dir <folder>', "the folder on each host for Refloat's own records", notBlank)
    .optionsGroup('Standalone or external etcd:')
    .option('--unit <name>', 'the systemd unit that runs etcd, if there are several', notBlank)
    .option('--etcd-user <name>', 'an etcd user with the root role', notBlank)
    .option('--etcd-password-file <file>', "a file that holds that user's password", notBlank)
    .addOption(new Option('--etcd-password-env <name>', 'or a variable that holds it').conflicts('etcdPasswordFile'))
    .optionsGroup('Hosts with no systemd:')
    .option('--start <command>', 'the shell command that starts etcd', notBlank)
    .option('--stop <command>', 'the shell command that stops it', notBlank)
    // Node itself takes --env-file, wherever it stands on the command line.
    .option('--etcd-env-file <path>', "a file of etcd's ETCD_* variables on each host (repeatable)", repeated)
    .option('--etcd-config-file <path>', "etcd's configuration file on each host", notBlank)
    .action(async (logins: string[], flags: InitFlags & Partial<StoreFlags>, command: Command) => {
      const { fromStore } = flags;
      const given = command.options.filter((option) => command.getOptionValueSource(option.attributeName()) === 'cli');
      const idle = given.find(({ long = '' }) => (fromStore ? FOR_HOSTS : FOR_STORES).test(long));
      if (idle) command.error(`${idle.long} ${fromStore ? 'does not go with' : 'needs'} --from-store`);
      if (logins.length > 0 === (fromStore !== undefined))
        command.error('name hosts, or else a store with --from-store');
      if (fromStore !== undefined) {
        const name = command.getOptionValueSource('name') === 'cli' ? flags.name : undefined;
        return (await import('../init/from-store.js')).initFromStore({ ...flags, fromStore }, name);
      }
      const { init } = await import('../init/run.js');
      await init(logins, flags);
    });
}
