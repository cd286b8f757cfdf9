// What this run was told. The environment is weakest, then the config files in order, then the command line.
import { existsSync, readdirSync } from 'node:fs';
import { hostname, networkInterfaces } from 'node:os';
import { join, resolve } from 'node:path';
import { parse } from 'yaml';
import { read } from './files.js';
import { flagsOf } from './flags.js';
import { log, logTo, persist } from './log.js';
import { args, P } from './product.js';

const [command] = args;
const hasVerb = command !== 'server' && command !== 'agent';
const known = flagsOf(command);
const find = (name) => known.find(({ names }) => names.includes(name));

/** As Go does it: a switch takes a value only after `=`, and the first other word ends the flags. */
function parseCommandLine(words) {
  const given = [];
  while (/^-./.test(words[0] ?? '')) {
    const [, name, value] = /^--?([^=]*)(?:=(.*))?$/s.exec(words.shift());
    if (name === '') break;
    const flag = find(name);
    if (!flag) throw new Error(`flag provided but not defined: -${name}`);
    if (value === undefined && !flag.isSwitch && words.length === 0)
      throw new Error(`flag needs an argument: -${name}`);
    const other = given.find((earlier) => earlier[0] === flag && earlier[2] !== name);
    if (other) throw new Error(`Cannot use two forms of the same flag: ${name} ${other[2]}`);
    given.push([flag, value ?? (flag.isSwitch ? 'true' : words.shift()), name]);
  }
  return { given, rest: words };
}

function readConfig(chosen) {
  const main = chosen || `/etc/rancher/${P}/config.yaml`;
  const dropIns = existsSync(`${main}.d`) ? readdirSync(`${main}.d`).filter((name) => /\.ya?ml$/i.test(name)) : [];
  const files = [main, ...dropIns.sort().map((name) => join(`${main}.d`, name))].filter(existsSync);
  if (chosen && files.length === 0) throw new Error(`stat ${main}: no such file or directory`);
  const merged = new Map();
  for (const file of files) {
    const document = parse(read(file), { version: '1.1', uniqueKeys: false }) ?? {};
    if (typeof document !== 'object' || Array.isArray(document)) throw new Error(`yaml: unmarshal errors in ${file}`);
    for (const [key, value] of Object.entries(document)) {
      const name = key.replace(/\+$/, '');
      merged.set(name, [key === name ? [] : (merged.get(name) ?? []), value ?? ''].flat());
    }
  }
  return [...merged].flatMap(([name, values]) => {
    if (find(name)) return values.map((value) => [find(name), String(value)]);
    if (command !== 'certificate' && command !== 'token')
      log.warn(`Unknown flag --${name} found in config.yaml, skipping`);
    return [];
  });
}

function typed({ names: [name], isSwitch }, text) {
  if (!isSwitch) return text;
  if (!/^(1|0|t|f|true|false)$/i.test(text))
    throw new Error(`invalid boolean value "${text}" for -${name}: parse error`);
  return /^[1t]/i.test(text);
}

function collect(given) {
  const chosen = process.env[find('config').variable] || given.find(([flag]) => flag === find('config'))?.[1];
  let configured = readConfig(chosen);
  // These two read no config, though k3s's launcher looks up the data directory for them.
  if (command === 'certificate' || command === 'token') {
    configured = configured.filter(([flag]) => P === 'k3s' && flag === find('data-dir'));
  }
  const inherited = known
    .filter(({ variable }) => process.env[variable])
    .map((flag) => [flag, process.env[flag.variable]]);
  const values = {};
  for (const [flag, text] of [...inherited, ...configured, ...given]) {
    const [name] = flag.names;
    values[name] = flag.isList ? [...(values[name] ?? []), text] : typed(flag, text);
  }
  return values;
}

const { given, rest } = parseCommandLine(args.slice(hasVerb ? 2 : 1));
export const verb = hasVerb ? args[1] : undefined;
export const operands = rest;
export const flags = collect(given);

if (flags.log) logTo(flags.log, flags.alsologtostderr);

export const D = resolve(flags['data-dir'] || `/var/lib/rancher/${P}`);
export const inServer = (...parts) => join(D, 'server', ...parts);
export const inAgent = (...parts) => join(D, 'agent', ...parts);

const interfaces = Object.values(networkInterfaces()).flat();
export const nodeName = (flags['node-name'] || hostname()).toLowerCase();
export const nodeIp =
  flags['node-ip']?.[0].split(',')[0] ?? interfaces.find((each) => !each.internal && each.family === 'IPv4')?.address;

/** The value of `token` or `agent-token`. Its file, which is waited for, beats it wherever either was set. */
export async function secretFlag(name) {
  const file = flags[`${name}-file`];
  if (!file) return flags[name] ?? '';
  return persist(`Waiting for file "${file}" to be created`, () => read(file).trim());
}

/** A list flag of `key=value` items, as an object. */
export const pairs = (name) =>
  Object.fromEntries((flags[name] ?? []).map((item) => /^-*([^=]*)=?(.*)$/s.exec(item).slice(1)));
