/** A program on the host, or Refloat's own scripts by their paths under `src`, which run joined in order. */
export type Command = string | { scripts: string[] };

export interface Instruction {
  /** Plain words, shown after the host's name: "set data aside". */
  name: string;
  command: Command;
  args: string[];
  env: Record<string, string>;
  saveOutput?: boolean;
  /** It inspects the host and does only what is left, so it may run again after a reboot cut it short. */
  resumable?: boolean;
  /** It is left running, until the Planner halts it. */
  background?: boolean;
}

export type StepResult =
  { state: 'exited'; code: number; output: string } | { state: 'running' | 'interrupted'; output: string };

/** One host's part of a wave. The undo must be harmless when the instruction never ran. */
export interface Step {
  host: string;
  instruction: Instruction;
  undo?: Instruction;
}

/** Steps that run at once. The next wave waits for all of them. */
export type Wave = Step[];
