import type { Command } from 'commander';
import type { CommonFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { emit } from '../output.js';

export function register(program: Command): void {
  const command = program
    .command('schema')
    .description("print the JSON Schema of the file's documents, for an editor")
    .action(async (flags: CommonFlags) => {
      const schema = (await import('../../../model/documents/json-schema.js')).documentJsonSchema();
      emit(flags, schema, JSON.stringify(schema, undefined, 2));
    });
  withExamples(command, 'refloat schema > refloat.schema.json');
}
