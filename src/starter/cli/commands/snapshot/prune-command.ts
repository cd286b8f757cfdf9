import type { Command } from 'commander';
import { withOperationFlags } from '../../flags/common.js';
import { withExamples } from '../../flags/examples.js';
import { running } from '../../operations/action.js';

export function register(snapshot: Command): void {
  const command = withOperationFlags(snapshot.command('prune [cluster]'))
    .description('delete the snapshots that backup.keep does not keep')
    .option('-y, --yes', 'agree to the plan')
    .option('--dry-run', 'stop after showing the plan')
    .action(running('snapshotPrune'));
  withExamples(command, 'refloat snapshot prune --dry-run', 'refloat snapshot prune main --yes');
}
