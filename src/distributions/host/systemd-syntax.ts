import type { HostFacts } from './probe.js';
import { assignment, UNKNOWN, type Variables } from './values.js';

/** The assignments of a unit file's [Service] section, in order. */
export function serviceDirectives(text: string): [key: string, value: string][] {
  const lines = text
    .replace(/^\uFEFF/, '')
    .split(/\r\n|\r|\n/)
    .filter((line) => !/^\s*[#;]/.test(line))
    .map((line) => (/(?<!\\)(\\\\)*\\$/.test(line) ? `${line.slice(0, -1)} ` : `${line}\n`))
    .join('')
    .split('\n');

  const directives: [string, string][] = [];
  let section = '';
  for (const line of lines.map((untrimmed) => untrimmed.trim())) {
    const equals = line.indexOf('=');
    if (line.startsWith('[')) section = line;
    else if (section === '[Service]' && equals > 0)
      directives.push([line.slice(0, equals).trim(), line.slice(equals + 1).trim()]);
  }
  return directives;
}

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', s: ' ', t: '\t', v: '\v' };

function unescapeC(text: string): string {
  return text.replace(/\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-3][0-7]{2}|[abfnrstv\\"'])/g, (_, code: string) => {
    if (code.length === 1) return ESCAPES[code] ?? code;
    return String.fromCharCode(/^[xu]/.test(code) ? parseInt(code.slice(1), 16) : parseInt(code, 8));
  });
}

const QUOTED = String.raw`"((?:\\.|[^"\\])*)"?|'((?:\\.|[^'\\])*)'?`;

/** Splits at spaces outside quotes, as systemd does for a command line or a list. */
export function splitWords(text: string, unescape = unescapeC): string[] {
  const words = text.match(new RegExp(String.raw`(?:${QUOTED}|\\.?|[^\s"'\\])+`, 'gs')) ?? [];
  const piece = new RegExp(String.raw`${QUOTED}|(?:\\.|[^"'\\])+`, 'gs');
  return words.map((word) =>
    word.replace(piece, (bare, double?: string, single?: string) => unescape(double ?? single ?? bare)),
  );
}

/** A lone `$NAME` becomes any number of words. `${NAME}` is replaced within its word. */
export function expandCommand(words: string[], variables: Variables): string[] {
  return words.flatMap((word) => {
    if (/^\$[^{$]/.test(word))
      return splitWords(variables.get(word.slice(1)) ?? '', (text) => text.replace(/\\(.)/gs, '$1'));
    return word.replace(/\$\$|\$\{([^}:]*)(\}?)/g, (typed, name?: string, end?: string) => {
      if (name === undefined) return '$';
      return end ? (variables.get(name) ?? '') : typed;
    });
  });
}

export function expandSpecifiers(text: string, unit: string, { hostname, machineId }: HostFacts): string {
  const unescapeName = (name: string): string => unescapeC(name.replaceAll('-', '/'));
  const stem = unit.replace(/\.service$/, '');
  const [prefix = '', instance = ''] = stem.split(/@(.*)/);
  const lastPart = prefix.slice(prefix.lastIndexOf('-') + 1);
  const values: Record<string, string | undefined> = {
    ...{ n: unit, N: stem, p: prefix, i: instance, j: lastPart, f: `/${unescapeName(instance || prefix)}` },
    ...{ P: unescapeName(prefix), I: unescapeName(instance), J: unescapeName(lastPart) },
    ...{ H: hostname, l: hostname.split('.')[0], m: machineId },
    // These describe the service manager, whatever User= says.
    ...{ u: 'root', U: '0', g: 'root', G: '0', h: '/root' },
    ...{ t: '/run', S: '/var/lib', C: '/var/cache', L: '/var/log', E: '/etc', T: '/tmp', V: '/var/tmp' },
    d: `/run/credentials/${unit}`,
  };
  return text.replace(/%([%A-Za-z0-9])/g, (_, letter: string) => (letter === '%' ? '%' : (values[letter] ?? UNKNOWN)));
}

/** Quotes count only at the start of a value or straight after other quotes. Then the rest of the line is bare. */
function readValue(text: string, start: number): { value: string; end: number } {
  const piece = /[ \t]*(?:'([^']*)'?|"((?:\\.|[^"\\])*)"?|((?:\\.?|[^\\\r\n])+))/sy;
  let value = '';
  let end = (piece.lastIndex = start);
  for (let match = piece.exec(text); match; match = piece.exec(text)) {
    const [, single, double, bare = ''] = match;
    value +=
      single ??
      double?.replace(/\\(["\\`$])|\\\n/g, '$1') ??
      bare.replace(/\\[\r\n]|\\(.?)|[ \t]+$|([ \t]+)/gs, '$1$2');
    end = piece.lastIndex;
  }
  return { value, end };
}

/** An EnvironmentFile= as systemd reads it: no expansion, no `export`, and no comment after a value. */
export function parseEnvironmentFile(text: string, systemdVersion: number): Variables {
  // Before systemd 254, a backslash carried a comment on to the next line.
  const comment = systemdVersion < 254 ? String.raw`[#;](?:\\.|[^\\\r\n])*` : String.raw`[#;][^\r\n]*`;
  const opening = new RegExp(String.raw`[ \t\r\n]*(?:${comment}|([^ \t\r\n][^=\r\n]*)(=?))`, 'sy');
  const variables: Variables = new Map();
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const [, name = '', equals] = match;
    if (!equals) continue;
    const { value, end } = readValue(text, opening.lastIndex);
    opening.lastIndex = end;
    const entry = assignment(`${name.trimEnd()}=${value}`);
    if (entry) variables.set(...entry);
  }
  return variables;
}
