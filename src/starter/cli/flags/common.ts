import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { OptionsOf } from '../../../model/operation.js';
import { notBlank, repeated, wholeNumber } from './values.js';

export interface CommonFlags {
  file: string;
  output: 'text' | 'json';
}

export interface TemporalFlags {
  local?: boolean;
}

export interface OperationFlags extends CommonFlags, TemporalFlags {
  taskQueue?: string;
  detach?: boolean;
  timeout?: Record<string, string>;
}

export function fileOption(): Option {
  return new Option('-f, --file <file>', 'the file that describes the hosts and the cluster').default('refloat.yaml');
}

export function outputOption(): Option {
  return new Option('-o, --output <format>', 'what to print on stdout').choices(['text', 'json']).default('text');
}

export function withFile(command: Command): Command {
  return command.addOption(fileOption());
}

export function withOutput(command: Command): Command {
  return command.addOption(outputOption());
}

export function withLocal(command: Command): Command {
  return command.option('--local', 'use the embedded Temporal server, even if TEMPORAL_ADDRESS is set');
}

/** The flags of every command that starts a workflow. */
export function withOperationFlags(command: Command): Command {
  return withLocal(withOutput(withFile(command)))
    .option('--task-queue <name>', 'hand the operation to the shared workers of this queue', notBlank)
    .option('--detach', 'start the operation, and do not follow it to its end')
    .option('--timeout <name=duration>', 'set a deadline, as in start=5m (repeatable)', addTimeout);
}

export interface ChangeFlags extends OperationFlags {
  yes?: boolean;
  dryRun?: boolean;
  takeOver?: boolean;
  without?: string[];
}

/** The flags of every command that stops or changes a cluster. */
export function withChangeFlags(command: Command): Command {
  return withOperationFlags(
    command
      .option('--without <host>', 'leave this host out (repeatable)', repeated)
      .option('--take-over', 'take the hosts from an operation that cannot be checked')
      .option('-y, --yes', 'agree to the plan')
      .option('--dry-run', 'stop after showing the plan'),
  );
}

export interface RewindFlags extends ChangeFlags {
  fenced?: boolean;
  requestId?: string;
  tokenFile?: string;
  tokenEnv?: string;
}

/** The flags of the commands that take a cluster back in time. */
export function withRewindFlags(command: Command): Command {
  return withChangeFlags(command)
    .option('--fenced', 'state that the hosts in --without can serve no client')
    .option('--request-id <id>', 'do nothing if the hosts have already carried out this request')
    .optionsGroup('Kubernetes:')
    .option('--remove-stale-nodes', 'delete the restored Nodes that are on no Host and stay silent')
    .option('--worker-batch <count>', 'how many workers restart at once (default: 10)', wholeNumber)
    .option('--allow-older-version', 'kubeadm: accept data of the minor version before')
    .option('--kill-worker-pods', "RKE2 and k3s: kill the agents' pods too")
    .option('--token-file <file>', "RKE2 and k3s: the server token of the snapshot's time", notBlank)
    .addOption(new Option('--token-env <name>', 'or a variable that holds it').conflicts('tokenFile'));
}

/** The workflow is given the token by reference, so that it stays out of history. */
export function rewindOptions(flags: RewindFlags): OptionsOf<'undo'> {
  const { tokenFile, tokenEnv, ...others } = workflowOptions(flags);
  const token = tokenFile === undefined ? tokenEnv !== undefined && { env: tokenEnv } : { file: resolve(tokenFile) };
  return { ...others, ...(token && { token }) };
}

/** What is left of a command's flags for its workflow, whose options have the same names. */
export function workflowOptions<Flags extends OperationFlags>(flags: Flags): Omit<Flags, keyof OperationFlags> {
  const commandOnly = ['file', 'output', 'local', 'taskQueue', 'detach', 'timeout'];
  return Object.fromEntries(Object.entries(flags).filter(([name]) => !commandOnly.includes(name))) as Flags;
}

function addTimeout(setting: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, duration] = /^([^=]+)=(.*)$/.exec(setting) ?? [];
  if (name === undefined || duration === undefined) {
    throw new InvalidArgumentError('Write it as NAME=DURATION, as in start=5m.');
  }
  return { ...earlier, [name]: duration };
}
