import { readdir, readFile } from 'node:fs/promises';
import { homedir, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { sentenceOf } from '../../model/errors.js';
import { invalidConfig } from './failures.js';
import { matchesPattern, matchesPatterns } from './patterns.js';

/** The options that apply to one destination: each keyword in lower case, with its arguments. */
export type Options = Map<string, string[]>;

export interface Destination {
  alias: string;
  user?: string;
  port?: number;
  /** Read in place of the user's and the machine's files. */
  configFile?: string;
}

interface Source {
  file: string;
  /** The folder that a relative Include starts from. */
  base: string;
  depth: number;
  optional: boolean;
}

/** One reading of the files. A `Match final` asks for a second, in which `Host` lines meet the real host name. */
interface Pass {
  alias: string;
  options: Options;
  isFinal: boolean;
  wantsFinal?: boolean;
}

const MAX_INCLUDE_DEPTH = 16;
const CUMULATIVE = ['identityfile', 'certificatefile'];
const WORD = /(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.?|[^\s"'\\])+|["']/g;

export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return process.env.USER ?? 'root';
  }
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

/** Reads ssh_config files as `ssh -G` does, but runs nothing: a block with `Match exec` never applies. */
export async function readOptions({ alias, user, port, configFile }: Destination): Promise<Options> {
  const options: Options = new Map();
  if (user !== undefined) options.set('user', [user]);
  if (port !== undefined) options.set('port', [String(port)]);

  const own = { base: join(homedir(), '.ssh'), depth: 0, optional: configFile === undefined };
  const sources = [{ ...own, file: configFile ?? join(own.base, 'config') }];
  if (configFile === undefined) sources.push({ ...own, file: '/etc/ssh/ssh_config', base: '/etc/ssh' });

  const first: Pass = { alias, options, isFinal: false };
  for (const source of sources) await applyFile(source, first);
  if (!first.wantsFinal) return options;
  // The second reading cannot change the host name.
  if (!options.has('hostname')) options.set('hostname', ['%h']);
  for (const source of sources) await applyFile(source, { alias, options, isFinal: true });
  return options;
}

async function applyFile(source: Source, pass: Pass): Promise<void> {
  const { alias, options } = pass;
  const host = pass.isFinal ? hostnameOf(alias, options) : alias;
  let applies = true;
  for (const [index, line] of (await readLines(source)).entries()) {
    const [, name, rest = ''] = /^([^\s=#][^\s=]*)\s*=?\s*(.*)$/s.exec(line.trim()) ?? [];
    if (name === undefined) continue;
    const keyword = name.toLowerCase();
    const where = `${source.file}:${index + 1}`;
    const words = keyword.endsWith('command') ? [rest] : splitWords(rest, where);
    if (!words[0] && rest === '') throw invalidConfig(`${where}: ${name} has no value.`);

    if (keyword === 'match' && words.some((word) => word.toLowerCase() === 'final')) pass.wantsFinal = true;
    if (keyword === 'host') applies = matchesPatterns(host, words);
    else if (keyword === 'match') applies = matchApplies(words, pass);
    else if (!applies) continue;
    else if (keyword === 'include') await include(words, source, where, pass);
    else if (keyword === 'port' && !isPort(words[0])) throw invalidConfig(`${where}: ${rest} is not a port.`);
    else setOption(options, keyword, words);
  }
}

async function readLines({ file, optional }: Source): Promise<string[]> {
  try {
    return (await readFile(file, 'utf8')).split(/\r\n?|\n/);
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (optional && ['ENOENT', 'ENOTDIR', 'EISDIR'].includes(code)) return [];
    throw invalidConfig(`The SSH configuration ${file} cannot be read: ${sentenceOf(error)}`);
  }
}

function splitWords(text: string, where: string): string[] {
  const words: string[] = [];
  for (const [word] of text.matchAll(WORD)) {
    if (word.startsWith('#')) break;
    if (word === '"' || word === "'") throw invalidConfig(`${where}: a quote is not closed.`);
    words.push(word.replace(/"((?:\\.|[^"\\])*)"|'([^']*)'|\\([\\"' ])/g, unquote));
  }
  return words;
}

function unquote(_: string, doubleQuoted?: string, singleQuoted?: string, escaped?: string): string {
  return doubleQuoted?.replace(/\\([\\"'])/g, '$1') ?? singleQuoted ?? escaped ?? '';
}

export function isPort(text = ''): boolean {
  return /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535;
}

function setOption(options: Options, keyword: string, words: string[]): void {
  // ProxyJump and ProxyCommand compete: whichever comes first shuts out the other.
  const rivals = ['proxyjump', 'proxycommand'].includes(keyword) ? ['proxyjump', 'proxycommand'] : [keyword];
  if (CUMULATIVE.includes(keyword)) options.set(keyword, [...new Set([...(options.get(keyword) ?? []), ...words])]);
  else if (!rivals.some((rival) => options.has(rival))) options.set(keyword, words);
}

export function hostnameOf(alias: string, options: Options): string {
  const hostname = options.get('hostname')?.[0]?.replace(/%[h%]/g, (token) => (token === '%h' ? alias : '%'));
  return (hostname ?? alias).toLowerCase();
}

function matchApplies(words: string[], { alias, options, isFinal }: Pass): boolean {
  const subjects = new Map([
    ['host', hostnameOf(alias, options)],
    ['originalhost', alias.toLowerCase()],
    ['user', options.get('user')?.[0] ?? localUser()],
    ['localuser', localUser()],
  ]);
  const rest = words.flatMap((word) => /^(!?\w+)=(.*)$/s.exec(word)?.slice(1) ?? word);
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const criterion = word.replace(/^!/, '').toLowerCase();
    const subject = subjects.get(criterion);
    let holds = true;
    if (subject !== undefined) {
      const patterns = rest.shift() ?? '';
      holds = matchesPatterns(subject, (criterion.endsWith('host') ? patterns.toLowerCase() : patterns).split(','));
    } else if (criterion === 'final' || criterion === 'canonical') {
      holds = isFinal;
    } else if (criterion !== 'all') {
      return false;
    }
    if (holds === word.startsWith('!')) return false;
  }
  return true;
}

async function include(globs: string[], from: Source, where: string, pass: Pass): Promise<void> {
  if (from.depth >= MAX_INCLUDE_DEPTH) throw invalidConfig(`${where}: Include goes round in a circle.`);
  for (const glob of globs) {
    for (const file of await expandGlob(resolve(from.base, expandHome(glob)))) {
      await applyFile({ file, base: from.base, depth: from.depth + 1, optional: true }, pass);
    }
  }
}

async function expandGlob(glob: string): Promise<string[]> {
  let paths = ['/'];
  for (const part of glob.split('/')) {
    const expanded = paths.map(async (folder) => {
      if (!/[*?]/.test(part)) return [join(folder, part)];
      const names = await readdir(folder).catch(() => []);
      return names
        .filter((name) => matchesPattern(name, part) && (part.startsWith('.') || !name.startsWith('.')))
        .sort()
        .map((name) => join(folder, name));
    });
    paths = (await Promise.all(expanded)).flat();
  }
  return paths;
}
