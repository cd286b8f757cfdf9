import type { Command } from 'commander';
import { type RewindFlags, withExamples, withRewindFlags, rewindOptions } from '../options.js';
import { snapshotArgument } from '../snapshot-argument.js';

interface RestoreFlags extends RewindFlags {
  snapshot?: string;
  fromMember?: string;
  allowOtherCluster?: boolean;
  allowDbFile?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command('restore')
    .description("replace the cluster's data with a snapshot, or with one member's data")
    .argument('[cluster]', 'needed when the file has several')
    .option('--snapshot <name|file|latest>', 'what to restore', snapshotArgument)
    .option('--from-member <host>', "restore this member's own data instead")
    .option('--allow-other-cluster', 'accept a snapshot of another cluster')
    .option('--allow-db-file', 'accept a db file copied from a data folder, which has no checksum');
  withExamples(
    withRewindFlags(command),
    'refloat restore --snapshot latest',
    'refloat restore --snapshot ./backup.db.gz --dry-run',
    'refloat restore --from-member etcd-1 --without etcd-3',
  ).action(async (cluster: string | undefined, flags: RestoreFlags) => {
    const { runOperation } = await import('../run-operation.js');
    await runOperation('restore', cluster, flags, rewindOptions(flags));
  });
}
