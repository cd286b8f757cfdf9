import type { Instruction, Wave } from '../../model/instruction.js';
import type { Newcomer } from '../../model/site/site.js';
import { fileSetEnv, placeFiles, putFilesBack, type FileSet } from './files.js';
import { factsIn, scripted, unitEnv } from './scripted.js';

export const siteFiles = (stateDir: string, operation: string): FileSet => ({ stateDir, operation, name: 'site' });

function step(name: string, args: string[], set: FileSet, unit?: string): Instruction {
  const env = { ...unitEnv(unit, set.stateDir), ...fileSetEnv(set) };
  return scripted(name, ['host/hold', 'host/files', 'host/site'], args, env);
}

export const readingFiles = (paths: string[]): Instruction => step('read', ['read_files', ...paths], siteFiles('', ''));

export const newcomerSurvey = (stateDir: string, account: string | undefined, names: string[]): Instruction =>
  step('survey', ['survey_newcomer', account ?? '', ...names], siteFiles(stateDir, ''));

export interface NewcomerFacts extends Pick<Newcomer, 'hostname' | 'addresses' | 'newAccount'> {
  resolved: Record<string, string[]>;
  /** The rebuilds that have written their files here, whether or not they went on to succeed. */
  furnishedBy: string[];
  etcdProcesses: string[];
  runningUnits: string[];
}

/** The kernel lists one as 32 digits. */
const shortIpv6 = (digits: string): string =>
  new URL(`http://[${digits.match(/.{4}/g)?.join(':')}]`).hostname.slice(1, -1);

export function parseNewcomerSurvey(output: string): NewcomerFacts {
  const { all, text } = factsIn(output);
  const pairs = all('resolved').map((line) => line.split(' '));
  const addressesOf = (wanted: string): string[] =>
    pairs.flatMap(([name, address = '']) => (name === wanted ? address : []));
  return {
    hostname: text('hostname'),
    addresses: [
      ...new Set([...all('address').filter((one) => !one.startsWith('127.')), ...all('address6').map(shortIpv6)]),
    ],
    newAccount: text('newAccount') || undefined,
    resolved: Object.fromEntries(pairs.map(([name = '']) => [name, addressesOf(name)])),
    furnishedBy: all('furnishedBy'),
    etcdProcesses: all('etcdProcess'),
    runningUnits: all('runningUnit'),
  };
}

/** Puts uploaded files in place, and leaves the server enabled and held. An account that it adds stays. */
export function furnishing(
  { host, stateDir, newAccount }: Newcomer,
  operation: string,
  units: (string | undefined)[],
): Wave[] {
  const set = siteFiles(stateDir, operation);
  const perUnit = (title: string, verb: string, undoTitle: string, undoVerb: string): Wave[] =>
    units.map((unit) => {
      const named = (words: string, one: string): Instruction =>
        step(
          words.replace('UNIT', () => unit ?? 'etcd'),
          [one],
          set,
          unit,
        );
      return [{ host, instruction: named(title, verb), undo: named(undoTitle, undoVerb) }];
    });
  return [
    ...perUnit('hold UNIT down', 'quieten', 'lift the hold of UNIT', 'release'),
    ...(newAccount
      ? [[{ host, instruction: step(`add the account ${newAccount}`, ['add_account', newAccount], set) }]]
      : []),
    [
      {
        host,
        instruction: placeFiles('write the settings and certificates', set),
        undo: putFilesBack('take the settings away again', set),
      },
    ],
    ...perUnit('enable UNIT', 'enable_held', 'disable UNIT again', 'disable_again'),
  ];
}

export const startingWorker = (set: FileSet, unit: string): Instruction =>
  step('join the cluster', ['start_worker'], set, unit);
