import { CannotFollow } from '../../host/failures.js';
import { UNKNOWN } from '../../host/values.js';

export interface ShellCommand {
  /** The operator before it: `&&`, `||`, `|`, or `;` for any plain separator. */
  after: string;
  /** As typed, with their quotes. Redirections are left out. */
  words: string[];
}

export interface ShellScope {
  variable(name: string): string | undefined;
  /** What a variable that is not set gives: nothing, or UNKNOWN when the script's starting variables are not known. */
  unset: string;
  /** `$@`. */
  args: string[];
  hostname: string;
}

/** Linux starts no program with a longer argument or variable. */
const LONGEST_VALUE = 128 * 1024;
const MOST_COMMANDS = 2000;

const EXPANSION = String.raw`\$\((?:[^()]|\([^()]*\))*\)|\x60[^\x60]*\x60|\$\{(?:[^{}]|\{[^{}]*\})*\}|\$(?:[A-Za-z_]\w*\b|[0-9@*#?$!-])`;
const DOUBLE_QUOTED = String.raw`"(?:\\.|${EXPANSION}|\$(?![({\w@*#?$!-])|[^"\\$\x60])*"`;
const PIECE = String.raw`'[^']*'|${DOUBLE_QUOTED}|\\.|${EXPANSION}|[^\s;&|<>()'"\\\x60]`;
const REDIRECTION = String.raw`(?:[0-9]?(?:>>|[<>]&?)|&>>?)[ \t]*(?:${PIECE})+`;
const TOKEN = String.raw`[ \t]+|\\\n|#[^\n]*|${REDIRECTION}|(&&|\|\||[;&|\n])|((?:${PIECE})+)|(.)`;

/** Splits a script into simple commands. Subshells, functions and here-documents are beyond it. */
export function splitCommands(script: string): ShellCommand[] {
  const commands: ShellCommand[] = [{ after: ';', words: [] }];
  for (const [, operator, word, other] of script.replace(/^\uFEFF|\r/g, '').matchAll(new RegExp(TOKEN, 'gs'))) {
    const current = commands.at(-1)!;
    if (other) throw new CannotFollow('it uses shell syntax beyond plain commands and variables');
    if (commands.length > MOST_COMMANDS) throw new CannotFollow(`it has more than ${MOST_COMMANDS} commands`);
    if (word) current.words.push(word);
    else if (operator && current.words.length > 0)
      commands.push({ after: /^[&\n]$/.test(operator) ? ';' : operator, words: [] });
  }
  return commands.filter(({ words }) => words.length > 0);
}

function expansionValue(expansion: string, scope: ShellScope): string {
  const command = /^(?:\$\(|`)(.*).$/s.exec(expansion)?.[1]?.trim();
  if (command === 'hostname' || command === 'uname -n') return scope.hostname;
  if (command === 'hostname -s') return scope.hostname.split('.')[0]!;

  const [, name, colon, fallback] = /^\$\{?(\w+|[@*])(?:(:?)-(.*)(?=\}$))?\}?$/s.exec(expansion) ?? [];
  if (name === undefined) return UNKNOWN;
  if (name === '@' || name === '*') return scope.args.join(' ');
  const value = /^[1-9]/.test(name) ? scope.args[Number(name) - 1] : scope.variable(name);
  const fallsBack = fallback !== undefined && (value === undefined || (colon === ':' && value === ''));
  return fallsBack ? expandText(fallback, scope) : (value ?? scope.unset);
}

/** The pieces of a word with their quotes removed. Only an expansion outside quotes may be split. */
function expandPieces(word: string, scope: ShellScope): { text: string; splits: boolean }[] {
  let length = 0;
  const valueOf = (expansion: string): string => {
    const value = expansionValue(expansion, scope);
    length += value.length;
    if (length > LONGEST_VALUE) throw new CannotFollow('it builds a value too long to give to a program');
    return value;
  };
  const withinQuotes = new RegExp(String.raw`\\\n|\\(["\\$\x60])|(${EXPANSION})`, 'gs');
  return (word.match(new RegExp(`${PIECE}|.`, 'gs')) ?? []).map((piece, index) => {
    if (piece.length === 1) return { text: piece === '~' && index === 0 ? UNKNOWN : piece, splits: false };
    if (piece.startsWith("'")) return { text: piece.slice(1, -1), splits: false };
    if (piece === '\\\n') return { text: '', splits: true };
    if (piece.startsWith('\\')) return { text: piece.slice(1), splits: false };
    if (!piece.startsWith('"')) return { text: valueOf(piece), splits: true };
    const text = piece
      .slice(1, -1)
      .replace(
        withinQuotes,
        (_, escaped?: string, expansion?: string) => escaped ?? (expansion ? valueOf(expansion) : ''),
      );
    return { text, splits: false };
  });
}

/** A word as the value of an assignment, which is never split. */
export function expandText(word: string, scope: ShellScope): string {
  return expandPieces(word, scope)
    .map(({ text }) => text)
    .join('');
}

/** A word as arguments of a command. */
export function expandWord(word: string, scope: ShellScope): string[] {
  if (word === '"$@"' || word === '"${@}"') return scope.args;
  const fields: (string | undefined)[] = [undefined];
  for (const { text, splits } of expandPieces(word, scope)) {
    const [first = '', ...rest] = splits ? text.split(/[ \t\n]+/) : [text];
    if (first !== '' || !splits) fields.push((fields.pop() ?? '') + first);
    fields.push(...rest.map((field) => field || undefined));
  }
  return fields.filter((field) => field !== undefined);
}
