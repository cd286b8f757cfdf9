import { CannotFollow, textOf } from '../../host/failures.js';
import { readFiles, type Probe } from '../../host/probe.js';
import { expandText, expandWord, splitCommands, type ShellScope } from './shell-syntax.js';
import { assignment, isKnown, resolvePath, UNKNOWN, type Variables } from '../../host/values.js';

/** A process about to start. */
export interface Invocation {
  command: string[];
  variables: Variables;
  workingDirectory: string;
}

export interface ShellStep extends Invocation {
  /** It is run with `exec`, or is the script's last command. */
  isFinal: boolean;
  isConditional: boolean;
}

const BEYOND_READING = new Set(['eval', 'case', 'for', 'while', 'until', 'function', 'shift', 'read', 'declare']);
const MAX_SOURCED_FILES = 20;

/** Works out what a plain shell script does to its variables and which programs it starts, without running it. */
export class ShellReader {
  readonly sources: string[] = [];
  readonly variables: Variables;
  private readonly exported: Set<string>;
  private readonly scope: ShellScope;
  private workingDirectory: string;
  private exportsAll = false;

  constructor(
    private readonly probe: Probe,
    { command, variables, workingDirectory }: Invocation,
    host: Pick<ShellScope, 'hostname' | 'unset'>,
  ) {
    this.variables = new Map([
      ['HOSTNAME', UNKNOWN],
      ['PWD', UNKNOWN],
      ['USER', UNKNOWN],
      ['0', UNKNOWN],
      ...variables,
    ]);
    this.exported = new Set(variables.keys());
    this.workingDirectory = workingDirectory;
    this.scope = { ...host, args: command.slice(1), variable: (name) => this.variables.get(name) };
  }

  async read(script: string): Promise<ShellStep[]> {
    const steps: ShellStep[] = [];
    const commands = splitCommands(script);
    let openBlocks = 0;
    /** The command before this one, if it was a program, whose outcome is not known. */
    let previous: string[] | undefined;

    for (const [index, { after, words: typed }] of commands.entries()) {
      if (typed.join() === 'then') continue;
      const keywords = typed.slice(
        0,
        firstIndex(typed, (word) => !/^(if|then|elif|else|fi|[{}!])$/.test(word)),
      );
      openBlocks += keywords.filter((word) => word === 'if' || word === '{').length;
      openBlocks -= keywords.filter((word) => word === 'fi' || word === '}').length;
      const words = typed.slice(keywords.length);
      const isConditional = openBlocks > 0 || after === '||' || (after === '&&' && previous !== undefined);

      const settings = words.slice(
        0,
        firstIndex(words, (word) => !assignment(word)),
      );
      const rest = words.slice(settings.length);
      const command = rest.flatMap((word) => expandWord(word, this.scope));
      const guard = previous;
      previous = undefined;

      if (command.length === 0) this.assign(settings, isConditional);
      else if (command[0] === '.' || command[0] === 'source') {
        const isGuarded = after !== '||' && !keywords.includes('else') && testsForFile(guard, command[1]);
        steps.push(...(await this.source(command[1], isConditional && !isGuarded)));
      } else if (!this.builtin(command, rest, isConditional)) {
        const replaces = command[0] === 'exec';
        steps.push({
          command: command.slice(replaces ? 1 : 0),
          variables: this.environment(settings),
          workingDirectory: this.workingDirectory,
          isFinal: replaces || index === commands.length - 1,
          isConditional: openBlocks > 0 || after === '||',
        });
        previous = keywords.includes('!') ? [] : command;
      }
    }
    return steps;
  }

  private builtin([name = '', ...args]: string[], typed: string[], isConditional: boolean): boolean {
    if (BEYOND_READING.has(name) || (name === 'set' && args[0] === '--'))
      throw new CannotFollow(`it uses the shell's "${name}"`);
    switch (name) {
      case 'export':
      case 'readonly':
        this.assign(typed.slice(1), isConditional);
        if (name === 'export') for (const word of typed.slice(1)) this.exported.add(assignment(word)?.[0] ?? word);
        // `export $(cat FILE)` may set anything.
        if (typed.slice(1).every((word) => /^\w+(=|$)/.test(word))) return true;
        throw new CannotFollow('it exports variables whose names it computes');
      case 'unset':
        for (const variable of args) {
          if (isConditional) this.variables.set(variable, UNKNOWN);
          else this.variables.delete(variable);
        }
        return true;
      case 'set':
        if (/(^| )(-[a-z]*a|-o allexport)/.test(args.join(' '))) this.exportsAll = true;
        if (/(^| )(\+[a-z]*a|\+o allexport)/.test(args.join(' '))) this.exportsAll = false;
        return true;
      case 'cd':
        this.workingDirectory = isConditional ? UNKNOWN : resolvePath(this.workingDirectory, args.at(-1) ?? UNKNOWN);
        return true;
      default:
        return false;
    }
  }

  private assign(words: string[], isConditional: boolean): void {
    for (const [name, value] of words.map(assignment).filter((entry) => entry !== undefined)) {
      this.variables.set(name, isConditional ? UNKNOWN : expandText(value, this.scope));
      if (this.exportsAll) this.exported.add(name);
    }
  }

  private environment(settings: string[]): Variables {
    const own = settings
      .map((word) => assignment(word)!)
      .map(([name, value]) => [name, expandText(value, this.scope)] as const);
    return new Map([...[...this.variables].filter(([name]) => this.exported.has(name)), ...own]);
  }

  private async source(name: string | undefined, isConditional: boolean): Promise<ShellStep[]> {
    const path = resolvePath(this.workingDirectory, name ?? UNKNOWN);
    if (isConditional || !isKnown(path) || this.sources.length >= MAX_SOURCED_FILES) {
      throw new CannotFollow('which files it sources depends on how it runs');
    }
    const [file] = (await readFiles(this.probe, [path])).flat();
    if (!file) return [];
    this.sources.push(path);
    return (await this.read(textOf(file))).map((step) => ({ ...step, isFinal: false }));
  }
}

function firstIndex(words: string[], test: (word: string) => boolean): number {
  const index = words.findIndex(test);
  return index < 0 ? words.length : index;
}

/** `[ -f FILE ] && . FILE` sources the file whenever there is one. */
function testsForFile([program = '', operator = '', file]: string[] = [], wanted?: string): boolean {
  return /^(\[\[?|test)$/.test(program) && /^-[efrs]$/.test(operator) && file === wanted;
}
