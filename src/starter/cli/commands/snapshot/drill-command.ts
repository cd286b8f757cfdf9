import type { Command } from 'commander';
import { LATEST } from '../../../../model/snapshot.js';
import { withOperationFlags, type OperationFlags } from '../../flags/common.js';
import { withExamples } from '../../flags/examples.js';

export function register(snapshot: Command): void {
  const drill = withOperationFlags(snapshot.command('drill [cluster] [snapshot]'))
    .usage('[options] [[cluster] <name|latest>]')
    .description('prove a stored snapshot by restoring it into a scratch etcd')
    .option('--snapshot <name|latest>', 'the snapshot; the default is latest')
    .action(async (_cluster, _snapshot, flags: OperationFlags & { snapshot?: string }, command: Command) => {
      const words = flags.snapshot === undefined ? command.args : [...command.args, flags.snapshot];
      if (words.length > 2) command.error('name the snapshot once, as an argument or with --snapshot');
      const { runOperation } = await import('../../operations/run.js');
      await runOperation('snapshotDrill', words.at(-2), flags, { snapshot: words.at(-1) ?? LATEST });
    });
  withExamples(drill, 'refloat snapshot drill', 'refloat snapshot drill main before-upgrade');
}
