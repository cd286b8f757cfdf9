import type { Command } from 'commander';

const firstExamples = new WeakMap<Command, string | undefined>();

export function withExamples(command: Command, ...examples: string[]): Command {
  firstExamples.set(command, examples[0]);
  return command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}

/** A group with no examples of its own shows the first of each of its commands. */
export function withSubcommandExamples(group: Command): void {
  const examples = group.commands.flatMap((command) => firstExamples.get(command) ?? []);
  if (examples.length > 0 && !firstExamples.has(group)) withExamples(group, ...examples);
}
