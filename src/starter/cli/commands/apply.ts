import type { Command } from 'commander';
import { type ChangeFlags, notBlank, withChangeFlags, withExamples, workflowOptions } from '../options.js';

interface ApplyFlags extends ChangeFlags {
  scheduleQueue?: string;
  recreate?: boolean;
  heal?: string;
}

export function register(program: Command): void {
  const command = program
    .command('apply')
    .description('make the hosts and the schedules match the file')
    .argument('[cluster]', 'needed when the file has several');
  withChangeFlags(command)
    .option('--schedule-queue <name>', 'the queue of scheduled runs (default: as it is, or "refloat")', notBlank)
    .option('--recreate', 'create again, empty, a cluster that has existed')
    .option('--heal <host>', 'only replace the dead member on this Host, with a spare', notBlank);
  withExamples(command, 'refloat apply --dry-run', 'refloat apply', 'refloat apply --schedule-queue site-a').action(
    async (cluster: string | undefined, flags: ApplyFlags) => {
      const { runOperation } = await import('../run-operation.js');
      await runOperation('apply', cluster, flags, workflowOptions(flags));
    },
  );
}
