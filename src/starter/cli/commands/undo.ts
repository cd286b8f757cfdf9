import type { Command } from 'commander';
import { rewindOptions, withRewindFlags, type RewindFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';

export function register(program: Command): void {
  const command = program
    .command('undo')
    .description('go back to the data that the last restore set aside')
    .argument('[cluster]', 'needed when the file has several')
    .option('--operation <id>', 'go back to before this restore instead');
  withExamples(withRewindFlags(command), 'refloat undo --dry-run', 'refloat undo').action(
    async (cluster: string | undefined, flags: RewindFlags & { operation?: string }) => {
      const { runOperation } = await import('../operations/run.js');
      await runOperation('undo', cluster, flags, rewindOptions(flags));
    },
  );
}
