import { join, quote } from 'shlex';
import type { Instruction } from '../../model/instruction.js';
import { scriptText } from '../local/scripts.js';
import type { HostShell, RunResult } from '../ssh/shell.js';

/** One self-contained script, in which every argument and variable is quoted text. */
export function instructionScript({ command, args, env }: Instruction): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${quote(value)}`);
  // Refloat's own variables are not exported, so that they reach neither etcd nor the operator's commands.
  if (typeof command !== 'string')
    return [...variables, `set -- ${join(args)}`, ...command.scripts.map(scriptText)].join('\n');
  return `${[...variables, 'exec', join([command, ...args])].join(' ')}\n`;
}

/** For an instruction that changes nothing, and so needs no permit or journal. */
export function runReadOnly(shell: HostShell, instruction: Instruction, signal?: AbortSignal): Promise<RunResult> {
  return shell.run(instructionScript(instruction), { signal });
}

export function lastLines(text: string): string[] {
  return text
    .split('\n')
    .filter((line) => line.trim() !== '')
    .slice(-15)
    .map((line) => line.slice(0, 500));
}
