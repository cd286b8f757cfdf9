import type { Command } from 'commander';
import { withOperationFlags, type OperationFlags } from '../../flags/common.js';
import { withExamples } from '../../flags/examples.js';

export interface CheckFlags extends OperationFlags {
  skip?: string[];
}

export function register(hardware: Command): void {
  const command = hardware
    .command('check')
    .description('report all that is wrong with the hosts, their BMCs and their networks, changing nothing')
    .argument('[cluster]', 'needed when the file has several')
    .option('--skip <checks>', 'leave these out, such as fdatasync,bmc (repeatable)', (names, all?: string[]) => [
      ...(all ?? []),
      ...names.split(',').map((name) => name.trim()),
    ]);
  withExamples(
    withOperationFlags(command),
    'refloat hardware check -f hosts.yaml',
    'refloat hardware check main --skip fdatasync -o json',
  ).action(async (cluster: string | undefined, flags: CheckFlags) => {
    const { check } = await import('./check.js');
    await check(cluster, flags);
  });
}
