import type { Command } from 'commander';
import { withOperationFlags, workflowOptions, type ChangeFlags } from '../../options.js';

export function register(snapshot: Command): void {
  withOperationFlags(snapshot.command('prune [cluster]'))
    .description('delete the snapshots that backup.keep does not keep')
    .option('-y, --yes', 'agree to the plan')
    .option('--dry-run', 'stop after showing the plan')
    .action(async (cluster: string | undefined, flags: ChangeFlags) => {
      const { runOperation } = await import('../../run-operation.js');
      await runOperation('snapshotPrune', cluster, flags, workflowOptions(flags));
    });
}
