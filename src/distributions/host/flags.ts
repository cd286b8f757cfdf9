/** The flags of a Go program that takes no operands, in order. A flag with no value is `true`. */
export function listFlags(args: string[]): [name: string, value: string][] {
  return args.flatMap((arg, index) => {
    const [, name, value] = /^--?([a-z][\w-]*)(?:=(.*))?$/s.exec(arg) ?? [];
    const next = args[index + 1];
    return name === undefined ? [] : [[name, value ?? (next === undefined || next.startsWith('-') ? 'true' : next)]];
  });
}

/** Of two flags with one name, the later counts. */
export const flagsIn = (args: string[]): Map<string, string> => new Map(listFlags(args));
