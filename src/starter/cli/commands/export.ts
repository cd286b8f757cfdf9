import type { Command } from 'commander';
import type { ExportFlags } from '../export.js';
import { withOutput } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { useResources, withResourceFlags } from '../flags/resources.js';
import { notBlank } from '../flags/values.js';

export function register(program: Command): void {
  const command = withResourceFlags(withOutput(program.command('export')))
    .description("write a namespace's resources and their Secrets as a file, which needs no Kubernetes")
    .requiredOption('--out <folder>', 'where to write refloat.yaml, and a private file for each secret', notBlank)
    .option('--force', 'replace those files if they exist')
    .action(async (flags: ExportFlags) => {
      useResources(flags, flags.out);
      await (await import('../export.js')).exportResources(flags);
    });
  withExamples(command, 'refloat export --context management -n clusters --out clusters');
}
