import { parse } from 'yaml';
import { isRecord } from '../../../model/documents/problem.js';
import { RefloatError } from '../../../model/errors.js';
import { CannotFollow } from '../../host/failures.js';
import { isKnown, UNKNOWN, type Variables } from '../../host/values.js';
import { lineOf, QUIETLY } from '../../host/yaml-file.js';

/** etcd's settings by flag name, whichever way they were given. One that is absent has etcd's default. */
export type EtcdOptions = Map<string, string>;

type Scalar = string | number | bigint | boolean;

export const isOn = (value = ''): boolean => /^(1|t|true)$/i.test(value);

export const variableFor = (flag: string): string => `ETCD_${flag.toUpperCase().replaceAll('-', '_')}`;

/** etcd takes no operands, so a word that is no flag is the value of the flag before it. */
export function parseFlags(args: string[]): EtcdOptions {
  const flags: EtcdOptions = new Map();
  const unreadable = new CannotFollow("one of etcd's arguments is not a flag that can be read");
  for (let index = 0; index < args.length && args[index] !== '--'; index++) {
    const [, name, value] = /^--?([a-z][\w-]*)(?:=(.*))?$/s.exec(args[index]!) ?? [];
    if (name === undefined) throw unreadable;
    const next = args[index + 1];
    const takesNext = value === undefined && next !== undefined && (name === 'name' || !/^--?[a-z]|^--$/.test(next));
    // `--auto-tls $(cat more-flags)` looks like a flag and its value.
    if (takesNext && next.startsWith(UNKNOWN) && !/^name$|-(dir|urls|file|cluster)$/.test(name)) throw unreadable;
    flags.set(name, takesNext ? args[++index]! : (value ?? 'true'));
  }
  return flags;
}

export function configFileOf(flags: EtcdOptions, variables: Variables): string | undefined {
  return flags.get('config-file') || variables.get('ETCD_CONFIG_FILE') || undefined;
}

export function optionsFromLaunch(flags: EtcdOptions, variables: Variables): EtcdOptions {
  const doubled = [...flags.keys()].find((flag) => flag !== 'config-file' && isKnown(variables.get(variableFor(flag))));
  if (doubled !== undefined) {
    throw new RefloatError({
      code: 'ETCD_CONFIG_INVALID',
      message: `etcd is given both --${doubled} and ${variableFor(doubled)}, and will not start with both.`,
      remedy: 'Remove one of them on the host.',
    });
  }
  const fromVariables = [...variables]
    .filter(([name, value]) => /^ETCD_[A-Z0-9_]+$/.test(name) && value !== '')
    .map(([name, value]) => [name.slice('ETCD_'.length).toLowerCase().replaceAll('_', '-'), value] as const);
  return new Map([...fromVariables, ...[...flags].filter(([, value]) => value !== '')]);
}

/** The flag that a field of `client-transport-security` or `peer-transport-security` stands for. */
function securityFlag(side: string, field: string): string {
  if (field.startsWith('allowed-')) return `${side}-cert-${field}`;
  return side === 'peer' ? `peer-${field}` : field;
}

function parseConfig(path: string, text: string): Record<string, unknown> {
  const invalid = (problem: string): RefloatError =>
    new RefloatError({
      code: 'ETCD_CONFIG_INVALID',
      message: `${path} ${problem}.`,
      remedy: 'etcd cannot read it either: correct it on the host.',
    });
  let config: unknown;
  try {
    config = parse(text, { version: '1.1', intAsBigInt: true, ...QUIETLY }) ?? {};
  } catch (error) {
    // yaml's own message may quote a secret.
    throw invalid(`is not valid YAML at line ${lineOf(error, text)}`);
  }
  if (!isRecord(config)) throw invalid("is not a mapping of etcd's settings");
  return config;
}

export function optionsFromConfig(path: string, text: string): EtcdOptions {
  const entries = Object.entries(parseConfig(path, text)).flatMap(([typed, value]): [string, unknown][] => {
    const key = typed.toLowerCase();
    const side = /^(client|peer)-transport-security$/.exec(key)?.[1];
    // At the top level etcd passes over these names, though they are those of its flags.
    if (side === undefined) return /-file$|cert-|auto-tls$/.test(key) ? [] : [[key, value]];
    return Object.entries(isRecord(value) ? value : {}).map(([field, setting]) => [
      securityFlag(side, field.toLowerCase()),
      setting,
    ]);
  });
  const scalarsIn = (value: unknown): Scalar[] =>
    [value ?? []].flat().map((item) => (item && typeof item === 'object' ? UNKNOWN : (item as Scalar)));
  const texts = entries.map(([flag, value]) => [flag, scalarsIn(value).join(',')] as const);
  return new Map(texts.filter(([, value]) => value !== ''));
}
