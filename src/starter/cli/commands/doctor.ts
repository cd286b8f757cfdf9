import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { withFile, withLocal, withOutput, type CommonFlags, type TemporalFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { emit } from '../output.js';

async function doctor(
  cluster: string | undefined,
  flags: CommonFlags & TemporalFlags,
  command: Command,
): Promise<void> {
  const [{ check, renderChecks }, { checkMachine }, { checkFile }] = await Promise.all([
    import('../doctor/check.js'),
    import('../doctor/machine.js'),
    import('../doctor/clusters.js'),
  ]);
  const hasFile = cluster !== undefined || command.getOptionValueSource('file') !== 'default' || existsSync(flags.file);
  const checks = [
    ...(await checkMachine(flags)),
    ...(hasFile
      ? await checkFile(flags.file, cluster)
      : [await check('File', () => ({ state: 'skipped', detail: `there is no ${flags.file} here` }))]),
  ];
  const ok = checks.every(({ state }) => state !== 'problem');
  emit(flags, { version: 1, ok, checks }, renderChecks(checks));
  process.exitCode = ok ? 0 : 1;
}

export function register(program: Command): void {
  const command = withLocal(withOutput(withFile(program.command('doctor'))))
    .description('check that this machine could restore the clusters today')
    .argument('[cluster]', 'only this one')
    .action(doctor);
  withExamples(command, 'refloat doctor', 'refloat doctor main -o json').addHelpText(
    'after',
    '\nExit codes: 0 ready, perhaps with warnings, 1 there is a problem.',
  );
}
