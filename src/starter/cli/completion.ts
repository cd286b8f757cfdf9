import type { Command, Option } from 'commander';

/** Each script asks the program at every Tab, so none goes stale. With no answer, the shell offers files. */
export const COMPLETION_SCRIPTS = {
  bash: `_refloat() {
  mapfile -t COMPREPLY < <(refloat complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _refloat refloat`,
  zsh: `_refloat() {
  local -a found
  found=(\${(f)"$(refloat complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _refloat refloat`,
  fish: `complete -c refloat -a '(refloat complete -- (commandline -opc)[2..] (commandline -ct) 2>/dev/null)'`,
};

/** What may stand in place of the last of `words`, which are those after `refloat`. */
export function completionsOf(program: Command, words: string[]): string[] {
  let command = program;
  let position = 0;
  let awaitingValue: Option | undefined;
  for (const word of words.slice(0, -1)) {
    // bash makes three words of --flag=value.
    if (awaitingValue) awaitingValue = word === '=' ? awaitingValue : undefined;
    else if (word.startsWith('-'))
      awaitingValue = command.options.find(({ long, short, required }) => required && [long, short].includes(word));
    else if (command.commands.length === 0) position += 1;
    else command = command.commands.find((one) => one.name() === word) ?? command;
  }

  const begun = words.at(-1) ?? '';
  const help = command.createHelp();
  const candidates = (): string[] => {
    if (awaitingValue) return awaitingValue.argChoices ?? [];
    if (begun.startsWith('-')) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
    if (command.commands.length > 0) return help.visibleCommands(command).map((one) => one.name());
    return command.registeredArguments[position]?.argChoices ?? [];
  };
  return candidates().filter((candidate) => candidate.startsWith(begun));
}
