import type { Command } from 'commander';
import { withOperationFlags, type OperationFlags } from '../../options.js';

async function save(cluster: string | undefined, flags: OperationFlags & { name?: string }): Promise<void> {
  const { checkSnapshotName } = await import('../../../../model/snapshot.js');
  if (flags.name !== undefined) checkSnapshotName(flags.name);
  const { runOperation } = await import('../../run-operation.js');
  await runOperation('snapshotSave', cluster, flags, { name: flags.name });
}

export function register(snapshot: Command): void {
  withOperationFlags(snapshot.command('save [cluster]'))
    .description('take a snapshot from a healthy member, check it, and keep it in the store')
    .option('--name <name>', 'what to call it; by default it is named after the operation')
    .action(save);
}
