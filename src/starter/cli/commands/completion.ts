import { Argument, type Command } from 'commander';
import { COMPLETION_SCRIPTS, completionsOf } from '../completion.js';
import type { CommonFlags } from '../flags/common.js';
import { withExamples } from '../flags/examples.js';
import { emit } from '../output.js';

export function register(program: Command): void {
  const command = program
    .command('completion')
    .description('print the script that makes a shell complete commands and flags')
    .addArgument(new Argument('<shell>', 'your shell').choices(Object.keys(COMPLETION_SCRIPTS)))
    .action((shell: keyof typeof COMPLETION_SCRIPTS, flags: CommonFlags) => {
      const script = COMPLETION_SCRIPTS[shell];
      emit(flags, { version: 1, outcome: 'done', code: 'OK', script }, script);
    });
  withExamples(command, 'source <(refloat completion bash)', 'refloat completion fish | source');

  program.command('complete [words...]', { hidden: true }).action((words: string[], flags: CommonFlags) => {
    const completions = completionsOf(program, words);
    emit(flags, { version: 1, outcome: 'done', code: 'OK', completions }, completions.join('\n'));
  });
}
