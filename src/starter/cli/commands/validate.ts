import type { Command } from 'commander';
import { countOf } from '../../../model/units.js';
import { withFile, withOutput, type CommonFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { emit, note } from '../output.js';
import { renderFindings } from '../views/findings.js';

async function validate(flags: CommonFlags): Promise<void> {
  const { validateFile } = await import('../../../activities/local/validation.js');
  const { documents, clusters, warnings } = await validateFile(flags.file);

  for (const warning of warnings) note(`Warning: ${renderFindings([warning])}`);
  const lines = [
    `${flags.file} is valid${warnings.length > 0 ? `, with ${countOf(warnings.length, 'warning')}` : ''}.`,
    ...clusters.map(({ name, hosts }) => `Cluster ${name} has ${countOf(hosts.length, 'host')}: ${hosts.join(', ')}`),
  ];
  emit(flags, { version: 1, outcome: 'done', code: 'OK', clusters, warnings, documents }, lines.join('\n'));
}

export function register(program: Command): void {
  const command = withOutput(withFile(program.command('validate')))
    .description('check the file, contacting nothing')
    .action(validate);
  withExamples(command, 'refloat validate', 'refloat validate -f prod.yaml -o json');
}
