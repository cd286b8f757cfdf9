import { CannotFollow, textOf } from '../../host/failures.js';
import { findProgram, readFiles, type Probe } from '../../host/probe.js';
import { ShellReader, type Invocation } from './shell-reader.js';
import { assignment, baseName, isKnown, resolvePath } from '../../host/values.js';

/** How the etcd program itself is started, once every wrapper is peeled off. */
export interface Launch extends Invocation {
  /** The files that were read to find out. */
  sources: string[];
}

export interface LaunchContext {
  probe: Probe;
  hostname: string;
  /** The spec's `etcd.binary`, which is etcd whatever its name. */
  binary?: string;
}

const SYSTEMD_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const MAX_WRAPPERS = 8;

const isShell = (program: string): boolean => /^(ba|da|a|k)?sh$/.test(baseName(program));
/** These run the rest of their command line with its variables and folder unchanged. */
const isPassThrough = (program: string): boolean =>
  /^(nice|ionice|nohup|setsid|chrt|taskset|numactl|stdbuf|prlimit)$/.test(baseName(program));

function isEtcd(program: string, { binary }: LaunchContext): boolean {
  return program === binary || /^etcd([-_]?v?[0-9][\w.-]*|[.-](bin|real))?$/.test(baseName(program));
}

function isRecognised(program: string, context: LaunchContext): boolean {
  return isEtcd(program, context) || isShell(program) || isPassThrough(program) || baseName(program) === 'env';
}

/** Whether following this command could end at etcd, judged without asking the host. */
export function mayRunEtcd([program = '', subcommand = '']: string[], context: LaunchContext): boolean {
  if (subcommand === 'grpc-proxy' || subcommand === 'gateway') return false;
  return isRecognised(program, context) || /etcd|\.sh$/.test(program);
}

function throughEnv(launch: Launch): Launch {
  const variables = new Map(launch.variables);
  const [, ...args] = launch.command;
  for (let word = args[0]; word !== undefined && /^-|=/.test(word); word = args[0]) {
    args.shift();
    const entry = assignment(word);
    if (entry) variables.set(...entry);
    else if (['-', '-i', '--ignore-environment'].includes(word)) variables.clear();
    else if (word === '-u') variables.delete(args.shift() ?? '');
    else if (word !== '--') throw new CannotFollow('it gives env an option that Refloat does not read');
  }
  return { ...launch, command: args, variables };
}

async function throughScript(script: string, launch: Launch, context: LaunchContext, depth: number): Promise<Launch> {
  const reader = new ShellReader(context.probe, launch, { hostname: context.hostname, unset: '' });
  const steps = (await reader.read(script)).filter(({ command }) => command.length > 0);
  const direct = steps.filter(({ command }) => isEtcd(command[0]!, context) && !command.includes('--version'));
  const [step, ...others] = direct.length > 0 ? direct : steps.filter(({ isFinal }) => isFinal);
  if (!step || others.length > 0 || step.isConditional)
    throw new CannotFollow('its script does not plainly start etcd once');
  const { command, variables, workingDirectory } = step;
  return followCommand(
    { command, variables, workingDirectory, sources: [...launch.sources, ...reader.sources] },
    context,
    depth + 1,
  );
}

async function throughShell(launch: Launch, context: LaunchContext, depth: number): Promise<Launch> {
  const [, ...args] = launch.command;
  const options = args.slice(
    0,
    args.findIndex((word) => !word.startsWith('-')),
  );
  const [operand = '', ...rest] = args.slice(options.length);
  if (!options.every((option) => /^-[ceux]+$/.test(option)))
    throw new CannotFollow('it starts a shell with options that Refloat does not read');
  if (options.join('').includes('c')) return throughScript(operand, { ...launch, command: rest }, context, depth);

  const path = resolvePath(launch.workingDirectory, operand);
  const [file] = isKnown(path) ? (await readFiles(context.probe, [path])).flat() : [];
  if (!file) throw new CannotFollow('the script that it runs cannot be found');
  return throughScript(
    textOf(file),
    { ...launch, command: [path, ...rest], sources: [...launch.sources, path] },
    context,
    depth,
  );
}

/** Follows a command through `env`, `sh -c` and plain scripts to the etcd program. Throws CannotFollow otherwise. */
export async function followCommand(launch: Launch, context: LaunchContext, depth = 0): Promise<Launch> {
  const [name = '', ...args] = launch.command;
  if (name === '' || !isKnown(name) || depth > MAX_WRAPPERS)
    throw new CannotFollow('the program that it runs cannot be told');
  if (name === context.binary) return launch;
  if (baseName(name) === 'env') return followCommand(throughEnv(launch), context, depth + 1);
  if (isShell(name)) return throughShell(launch, context, depth);
  if (isPassThrough(name)) {
    const start = args.findIndex((word) => word.startsWith('/') || isRecognised(word, context));
    return followCommand({ ...launch, command: start < 0 ? [] : args.slice(start) }, context, depth + 1);
  }

  const wanted = name.includes('/') ? resolvePath(launch.workingDirectory, name) : name;
  const searchPath = launch.variables.get('PATH') ?? SYSTEMD_PATH;
  if (!isKnown(wanted)) throw new CannotFollow('the program that it runs cannot be told');
  const { path = wanted, script } =
    (await findProgram(context.probe, wanted, isKnown(searchPath) ? searchPath : '')) ?? {};
  const resolved = { ...launch, command: [path, ...args] };
  if (script === undefined && isEtcd(path, context)) return resolved;
  if (script === undefined || !/^#!.*\b(ba|da|a|k)?sh\b/.test(script))
    throw new CannotFollow(`it runs ${path}, not etcd itself`);
  return throughScript(script, { ...resolved, sources: [...launch.sources, path] }, context, depth);
}
