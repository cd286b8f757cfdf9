import type { Command } from 'commander';
import { withExamples, withFile, withOutput, type CommonFlags } from '../options.js';
import { emit } from '../output.js';

const EXIT_CODES = { healthy: 0, degraded: 1, unknown: 2, down: 3 };

async function status(cluster: string | undefined, flags: CommonFlags): Promise<void> {
  const [{ loadTarget }, { prepareSshAccess }, { clusterStatus }, { renderStatus }] = await Promise.all([
    import('../../../activities/local/documents.js'),
    import('../ssh-prompts.js'),
    import('../../../activities/cluster-status.js'),
    import('../views/status.js'),
  ]);
  const target = await loadTarget(flags.file, cluster);
  const found = await clusterStatus({ ...target, hosts: await prepareSshAccess(target.hosts) });
  emit(flags, found, renderStatus(found));
  process.exitCode = EXIT_CODES[found.health];
}

export function register(program: Command): void {
  const command = withOutput(withFile(program.command('status [cluster]')))
    .description("show the cluster's health, its newest snapshot, and the least destructive fix")
    .action(status);
  withExamples(command, 'refloat status', 'refloat status main -o json').addHelpText(
    'after',
    '\nExit codes: 0 healthy, 1 degraded, 2 unknown, 3 down.',
  );
}
