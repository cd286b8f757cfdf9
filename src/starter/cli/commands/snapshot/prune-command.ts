import type { Command } from 'commander';
import { withExamples, withOperationFlags, workflowOptions, type ChangeFlags } from '../../options.js';

export function register(snapshot: Command): void {
  const command = withOperationFlags(snapshot.command('prune [cluster]'))
    .description('delete the snapshots that backup.keep does not keep')
    .option('-y, --yes', 'agree to the plan')
    .option('--dry-run', 'stop after showing the plan')
    .action(async (cluster: string | undefined, flags: ChangeFlags) => {
      const { runOperation } = await import('../../run-operation.js');
      await runOperation('snapshotPrune', cluster, flags, workflowOptions(flags));
    });
  withExamples(command, 'refloat snapshot prune --dry-run', 'refloat snapshot prune main --yes');
}
