import type { Command } from 'commander';
import { withFile, withOutput, type CommonFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { duration } from '../flags/values.js';
import { emit } from '../output.js';

const EXIT_CODES = { healthy: 0, degraded: 1, unknown: 2, down: 3 };

const STALE_EXIT_CODE = 4;

interface StatusFlags extends CommonFlags {
  maxSnapshotAge?: string;
}

async function status(cluster: string | undefined, flags: StatusFlags): Promise<void> {
  const [{ loadTarget }, { prepareSshAccess }, { clusterStatus }, { renderStatus }] = await Promise.all([
    import('../../../activities/local/documents.js'),
    import('../ssh-prompts.js'),
    import('../../../activities/cluster-status.js'),
    import('../views/status.js'),
  ]);
  const target = await loadTarget(flags.file, cluster);
  const found = await clusterStatus({ ...target, hosts: await prepareSshAccess(target.hosts) }, flags.maxSnapshotAge);
  emit(flags, found, renderStatus(found));
  process.exitCode = EXIT_CODES[found.health] || (found.backup?.fresh === false ? STALE_EXIT_CODE : 0);
}

export function register(program: Command): void {
  const command = withOutput(withFile(program.command('status [cluster]')))
    .description("show the cluster's health, its newest snapshot, and the least destructive fix")
    .option('--max-snapshot-age <duration>', 'fail unless a good snapshot is at most this old', duration)
    .action(status);
  withExamples(
    command,
    'refloat status',
    'refloat status main -o json',
    'refloat status --max-snapshot-age 26h',
  ).addHelpText(
    'after',
    '\nExit codes: 0 healthy, 1 degraded, 2 unknown, 3 down, 4 healthy but with no fresh snapshot.',
  );
}
