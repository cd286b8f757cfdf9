import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { readOptions as readConfigFiles, type Destination, type Options } from '../config-file.js';
import { invalidConfig, lastLines, SshError } from '../failures.js';

/** Asks OpenSSH which options apply, since it knows all of its own syntax. */
export async function readOptions(destination: Destination): Promise<Options> {
  const { stdout } = await promisify(execFile)('ssh', ['-G', ...destinationArgs(destination)]).catch(explain);
  const options: Options = new Map();
  for (const [, keyword = '', value = ''] of stdout.matchAll(/^(\S+) (.*)$/gm)) {
    const words = keyword.endsWith('knownhostsfile') ? value.split(/ (?=[/~])/) : [value];
    options.set(keyword, [...(options.get(keyword) ?? []), ...words]);
  }
  // OpenSSH lists its default keys as if they were configured.
  if (options.get('identityfile')?.includes('~/.ssh/id_ecdsa_sk')) options.delete('identityfile');
  if (hasOtherHome()) {
    // It has also put the account's home in place of `~` in this one option.
    const asWritten = (await readConfigFiles(destination)).get('userknownhostsfile');
    if (asWritten) options.set('userknownhostsfile', asWritten);
    else options.delete('userknownhostsfile');
  }
  return options;
}

/** The end of a command line for `ssh`. */
export function destinationArgs({ alias, user, port, configFile = configOfOtherHome() }: Destination): string[] {
  // Older releases of OpenSSH put these into the shell command of a ProxyCommand as they are.
  if (!/^[\w.:%@[\]+=/][-\w.:%@[\]+=/]*$/.test(alias) || /^-|[\s'"`$;&|<>(){}]/.test(user?.replace(/\$$/, '') ?? '')) {
    throw invalidConfig(`OpenSSH cannot take the address or user of ${alias}.`, 'Correct them in the Host.');
  }
  return [
    ...(configFile === undefined ? [] : ['-F', configFile]),
    ...(user === undefined ? [] : ['-l', user]),
    ...(port === undefined ? [] : ['-p', String(port)]),
    '--',
    alias.replace(/^\[(.*)\]$/, '$1'),
  ];
}

/** Refloat goes by $HOME, and OpenSSH by the account's entry in the password file. */
function hasOtherHome(): boolean {
  return homedir() !== userInfo().homedir;
}

function configOfOtherHome(): string | undefined {
  if (!hasOtherHome()) return undefined;
  const file = join(homedir(), '.ssh', 'config');
  return existsSync(file) ? file : '/dev/null';
}

function explain({ code, stderr = '' }: { code?: unknown; stderr?: string }): never {
  if (code !== 'ENOENT') throw invalidConfig(`OpenSSH refuses its configuration: ${lastLines(stderr).join('; ')}.`);
  throw new SshError({
    code: 'SSH_PROGRAM_MISSING',
    message: '`ssh.transport: system` needs the program `ssh`, which is not on PATH where Refloat runs.',
    remedy: "Install OpenSSH's client there, or use the builtin transport.",
  });
}

/** `-o` arguments. Those that come first win over the configuration files. */
export function optionArgs(options: Record<string, string | number | undefined>): string[] {
  return Object.entries(options).flatMap(([name, value]) => (value === undefined ? [] : ['-o', `${name}=${value}`]));
}

/** A path as the value of an option. */
export function pathValue(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;
}

/** What `ssh` printed for people, without the debugging lines that Refloat reads. */
export function withoutDebug(log: string): string {
  return log.replace(/^(debug\d: |OpenSSH_).*\r?\n?/gm, '');
}
