import { type Command, Option } from 'commander';
import { withOperationFlags, type OperationFlags } from '../../flags/common.js';
import { withExamples } from '../../flags/examples.js';

interface SaveFlags extends OperationFlags {
  name?: string;
  prune?: boolean;
  all?: boolean;
}

async function save(cluster: string | undefined, flags: SaveFlags, command: Command): Promise<void> {
  const { name, prune, all } = flags;
  if (all && cluster !== undefined) command.error('name a cluster or pass --all, but not both');
  const { checkSnapshotName } = await import('../../../../model/snapshot.js');
  if (name !== undefined) checkSnapshotName(name);
  if (all) return (await import('./save-all.js')).saveAll(flags, { name, prune });
  const { runOperation } = await import('../../operations/run.js');
  await runOperation('snapshotSave', cluster, flags, { name, prune });
}

export function register(snapshot: Command): void {
  const command = withOperationFlags(snapshot.command('save [cluster]'))
    .description('take a snapshot from a healthy member, check it, and keep it in the store')
    .option('--name <name>', 'what to call it; a snapshot that you name is never pruned')
    .option('--prune', 'once it is saved, delete the snapshots that backup.keep does not keep')
    .addOption(new Option('--all', 'save every cluster of the file, one after another').conflicts('detach'))
    .action(save);
  withExamples(command, 'refloat snapshot save --name before-upgrade', 'refloat snapshot save --all --prune');
}
