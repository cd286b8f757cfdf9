// Reads command lines as the CLI does, and runs none.
import { split } from 'shlex';
import { createProgram } from '../../src/starter/cli/program.js';

/** As `[name, command]`, the program itself first. */
export function everyCommand(command = createProgram(), name = command.name()) {
  const shown = command
    .createHelp()
    .visibleCommands(command)
    .filter((one) => command.commands.includes(one));
  return [[name, command], ...shown.flatMap((one) => everyCommand(one, `${name} ${one.name()}`))];
}

export function helpOf(command) {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text;
}

/** The arguments of each `refloat` in some lines of shell. */
export function commandsIn(script) {
  const calls = script.replaceAll('\\\n', ' ').matchAll(/(?:^ *(?:\$ )?|[|;(] ?|&& )refloat ([^\n|;&>#)]*)/gm);
  return [...calls].map(([, words]) => split(words));
}

/** Throws what the CLI would give as a usage error. */
export function parse(words) {
  const program = createProgram();
  for (const [, command] of everyCommand(program)) {
    command.configureOutput({ writeOut: () => undefined, writeErr: () => undefined });
    // Its hooks would set the whole process up to read from Kubernetes.
    command._lifeCycleHooks.preAction = [];
    if (command.commands.length === 0) command.action(() => undefined);
  }
  try {
    program.parse(words, { from: 'user' });
  } catch (error) {
    if (error.exitCode !== 0) throw new Error(`refloat ${words.join(' ')}: ${error.message}`, { cause: error });
  }
}
