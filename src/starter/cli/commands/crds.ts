import type { Command } from 'commander';
import { INSTALL_CRDS } from '../../../model/management/names.js';
import { withOutput, type CommonFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { emit } from '../output.js';

export function register(program: Command): void {
  const command = withOutput(program.command('crds'))
    .description("print the definitions of Refloat's Kubernetes resources")
    .action(async (flags: CommonFlags) => {
      const { definitions, definitionsAsYaml } = await import('../../../model/management/crds.js');
      emit(flags, { apiVersion: 'v1', kind: 'List', items: definitions() }, definitionsAsYaml());
    });
  withExamples(command, INSTALL_CRDS);
}
