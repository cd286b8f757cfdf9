/** Their value may look like a flag, as in `--kubelet-arg --config=FILE`. */
const TAKES_ANY_WORD = /^(t|token|agent-token|.*-arg)$/;

/** The flags of a Go program that takes no operands, in order. A flag with no value is `true`. */
export function listFlags(args: string[]): [name: string, value: string][] {
  const flags: [string, string][] = [];
  for (let index = 0; index < args.length; index++) {
    const [, name, value] = /^--?([a-z][\w-]*)(?:=(.*))?$/s.exec(args[index]!) ?? [];
    if (name === undefined) continue;
    const next = args[index + 1];
    const takesNext = value === undefined && next !== undefined && (!next.startsWith('-') || TAKES_ANY_WORD.test(name));
    flags.push([name, takesNext ? args[++index]! : (value ?? 'true')]);
  }
  return flags;
}

/** Of two flags with one name, the later counts. */
export const flagsIn = (args: string[]): Map<string, string> => new Map(listFlags(args));
