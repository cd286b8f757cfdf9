import type { Command } from 'commander';
import { type ChangeFlags, withChangeFlags, withExamples, workflowOptions } from '../options.js';

export function register(program: Command): void {
  const command = program
    .command('start')
    .description('start a stopped cluster on the data that it has')
    .argument('[cluster]', 'needed when the file has several');
  withExamples(withChangeFlags(command), 'refloat start', 'refloat start --without etcd-3').action(
    async (cluster: string | undefined, flags: ChangeFlags) => {
      const { runOperation } = await import('../run-operation.js');
      await runOperation('start', cluster, flags, workflowOptions(flags));
    },
  );
}
