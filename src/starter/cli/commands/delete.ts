import type { Command } from 'commander';
import { withChangeFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { running } from '../operations/action.js';

export function register(program: Command): void {
  const command = program
    .command('delete')
    .description('take a cluster down: save a last snapshot, stop it, and set its data aside')
    .argument('[cluster]', 'needed when the file has several')
    .option('--no-snapshot', 'go without the last snapshot, as a cluster with no quorum must');
  withExamples(withChangeFlags(command), 'refloat delete --dry-run', 'refloat delete events').action(
    running('deleteCluster'),
  );
}
