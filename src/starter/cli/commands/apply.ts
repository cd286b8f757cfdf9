import type { Command } from 'commander';
import { withChangeFlags, workflowOptions, type ChangeFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { notBlank, repeated, wholeNumber } from '../flags/values.js';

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
    .option('--heal <host>', 'only replace the dead member on this Host, with a spare', notBlank)
    .optionsGroup('Kubernetes:')
    .option('--workers-only', 'leave the control plane as it is')
    .option('--worker-batch <count>', 'how many workers join or leave at once (default: 10)', wholeNumber)
    .option('--show-config', "put kubeadm's configuration in the plan")
    .option('--reset <host>', 'reset this host though it is of another cluster (repeatable)', repeated)
    .option('--uninstall <plugin>', 'remove a plugin that the file no longer has (repeatable)', repeated)
    .option('--fenced', 'state that the hosts in --without are off for good');
  withExamples(command, 'refloat apply --dry-run', 'refloat apply', 'refloat apply --schedule-queue site-a').action(
    async (cluster: string | undefined, flags: ApplyFlags) => {
      const { runOperation } = await import('../operations/run.js');
      await runOperation('apply', cluster, flags, workflowOptions(flags), { withPlugins: true });
    },
  );
}
