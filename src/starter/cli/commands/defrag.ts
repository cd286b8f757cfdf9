import type { Command } from 'commander';
import { withChangeFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { running } from '../operations/action.js';

export function register(program: Command): void {
  const command = program
    .command('defrag')
    .description("shrink etcd's databases one member at a time, and recover from a NOSPACE alarm")
    .argument('[cluster]', 'needed when the file has several')
    .option('--compact', 'drop the history of the keys first, as is always done under NOSPACE');
  withExamples(withChangeFlags(command), 'refloat defrag', 'refloat defrag main --compact --dry-run').action(
    running('defrag'),
  );
}
