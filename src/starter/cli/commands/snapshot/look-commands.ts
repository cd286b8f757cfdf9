import { type Command, Option } from 'commander';
import { outputOption, withFile } from '../../flags/common.js';
import { withExamples } from '../../flags/examples.js';
import { addToFilter, FILTER_HELP } from '../../flags/filter.js';
import { snapshotArgument } from '../../flags/snapshot.js';
import { notBlank } from '../../flags/values.js';
import type { DiffFlags } from './diff.js';
import type { ExportFlags } from './export.js';

function withLookFlags(command: Command): Command {
  return withFile(command)
    .option('--only <field=value>', `choose by ${FILTER_HELP}`, addToFilter)
    .option('--show-secrets', 'print the values of Secrets')
    .option(
      '--encryption-config <file>',
      "the API server's EncryptionConfiguration, for values encrypted at rest",
      notBlank,
    )
    .option('--etcd-prefix <prefix>', 'whose objects to read, where several API servers share the etcd', notBlank)
    .option('--allow-db-file', 'accept a db file from a data folder, which has no checksum');
}

export function register(snapshot: Command): void {
  const exporting = withLookFlags(snapshot.command('export [cluster] [snapshot]'))
    .usage('[options] [cluster] <name|file|latest>')
    .description("list a snapshot's objects and keys, or print them as YAML")
    .option('--keys', 'show Kubernetes objects as the keys and values that etcd holds')
    .addOption(
      new Option('-o, --output <format>', 'a list as text or json, or the objects as yaml')
        .choices(['text', 'json', 'yaml'])
        .default('text'),
    )
    .action(async (_cluster, _snapshot, flags: ExportFlags, command: Command) => {
      const wanted = command.args.at(-1);
      if (wanted === undefined) command.error('name a snapshot');
      const { exportSnapshot } = await import('./export.js');
      await exportSnapshot(command.args.at(-2), snapshotArgument(wanted), flags);
    });
  withExamples(
    exporting,
    'refloat snapshot export ./backup.db --only namespace=shop',
    'refloat snapshot export latest --only namespace=shop,kind=deploy,name=web -o yaml | kubectl apply -f -',
  );

  const diffing = withLookFlags(snapshot.command('diff [cluster] [snapshot] [other]'))
    .usage('[options] [cluster] <snapshot> [other]')
    .description('show what restoring a snapshot would do to the cluster, or to another snapshot')
    .option('--fields', 'show each changed field')
    .option('--churn', 'show Leases, Events and leased keys too')
    .addOption(outputOption())
    .action(async (_cluster, _snapshot, _other, flags: DiffFlags, command: Command) => {
      if (command.args.length === 0) command.error('name a snapshot');
      const { diff } = await import('./diff.js');
      await diff(command.args, flags);
    });
  withExamples(
    diffing,
    'refloat snapshot diff latest',
    'refloat snapshot diff monday.db tuesday.db --only namespace=shop --fields',
  );
}
