import { CannotFollow, missingFile, textOf } from './failures.js';
import { readFiles, type HostFacts, type Probe } from './probe.js';
import {
  expandCommand,
  expandSpecifiers,
  parseEnvironmentFile,
  serviceDirectives,
  splitWords,
} from './systemd-syntax.js';
import type { UnitFiles } from './unit-catalog.js';
import { assignment, isKnown, resolvePath, UNKNOWN, type Variables } from './values.js';

const DIRECTIVES = [
  'Type',
  'ExecStart',
  'Environment',
  'EnvironmentFile',
  'UnsetEnvironment',
  'WorkingDirectory',
  'StateDirectory',
  'RootDirectory',
  'RootImage',
  'User',
  'DynamicUser',
] as const;
type Directive = (typeof DIRECTIVES)[number];

/** What a unit and its drop-ins say, together, about the process they start. */
export class UnitService {
  readonly name: string;
  /** Only the files that say something about the process, so that a drop-in which holds etcd down changes nothing. */
  readonly sources: string[] = [];
  private readonly values = new Map<string, string[]>();

  constructor(
    { name, files }: UnitFiles,
    private readonly facts: HostFacts,
  ) {
    this.name = name;
    for (const file of files) {
      const directives = serviceDirectives(textOf(file)).filter(([key]) => DIRECTIVES.includes(key as Directive));
      if (directives.length > 0) this.sources.push(file.path);
      // An empty value resets a directive.
      for (const [key, value] of directives)
        this.values.set(key, value ? [...(this.values.get(key) ?? []), value] : []);
    }
  }

  /** A job that runs and ends, such as a backup. */
  get isOneShot(): boolean {
    return this.last('Type') === 'oneshot';
  }

  /** Its paths are not the host's. */
  get hasOwnRoot(): boolean {
    return (this.last('RootDirectory') ?? this.last('RootImage')) !== undefined;
  }

  /** Absent for a dynamic user, which exists only while the unit runs and is given its folders by systemd. */
  get user(): string | undefined {
    if (/^(1|y|yes|t|true|on)$/i.test(this.last('DynamicUser') ?? '')) return undefined;
    return /[+]|(?<!!)!(?!!)/.test(this.prefixes) ? 'root' : (this.last('User') ?? 'root');
  }

  get workingDirectory(): string {
    const folder = this.last('WorkingDirectory')?.replace(/^-/, '') ?? '/';
    return resolvePath(UNKNOWN, folder);
  }

  /** The program and its arguments. */
  command(variables: Variables): string[] {
    const [first = '', ...words] = this.words('ExecStart');
    // With "@", the second word is only the name that the process goes by.
    const args = words.slice(this.prefixes.includes('@') ? 1 : 0);
    return [
      first.slice(this.prefixes.length),
      ...(this.prefixes.includes(':') ? args : expandCommand(args, variables)),
    ];
  }

  /** The process's variables, and the files they were read from. */
  async environment(probe: Probe): Promise<{ variables: Variables; sources: string[] }> {
    const variables: Variables = new Map([
      ['HOME', UNKNOWN],
      ['CREDENTIALS_DIRECTORY', this.expand('%d')],
    ]);
    const stateFolders = this.words('StateDirectory').map((folder) => `/var/lib/${folder}`);
    if (stateFolders.length > 0) variables.set('STATE_DIRECTORY', stateFolders.join(':'));
    for (const entry of this.words('Environment').map(assignment)) if (entry) variables.set(...entry);

    const named = this.all('EnvironmentFile')
      .map((value) => this.expand(value))
      .filter((path) => /^-?\//.test(path));
    if (!named.every(isKnown)) throw new CannotFollow('an EnvironmentFile= has a specifier that Refloat does not know');
    const matches = await readFiles(
      probe,
      named.map((path) => path.replace(/^-/, '')),
    );
    named.forEach((path, index) => {
      if (!path.startsWith('-') && matches[index]?.length === 0) throw missingFile(path, this.name);
    });
    for (const file of matches.flat()) {
      for (const entry of parseEnvironmentFile(textOf(file), this.facts.systemdVersion ?? 0)) variables.set(...entry);
    }

    const unset = this.words('UnsetEnvironment');
    for (const [name, value] of variables) {
      if (unset.includes(name) || unset.includes(`${name}=${value}`)) variables.delete(name);
    }
    return { variables, sources: matches.flat().map(({ path }) => path) };
  }

  private get prefixes(): string {
    return /^[-@:+!]*/.exec(this.words('ExecStart')[0] ?? '')![0];
  }

  private all(key: Directive): string[] {
    return this.values.get(key) ?? [];
  }

  private last(key: Directive): string | undefined {
    const value = this.all(key).at(-1);
    return value && this.expand(value);
  }

  private words(key: Directive): string[] {
    return this.all(key).flatMap((value) => splitWords(value).map((word) => this.expand(word)));
  }

  private expand(text: string): string {
    return expandSpecifiers(text, this.name, this.facts);
  }
}
