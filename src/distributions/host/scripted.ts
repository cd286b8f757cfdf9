import type { Instruction } from '../../model/instruction.js';

/** `etcd/data` stands for `etcd/scripts/data.sh`. The scripts only define verbs, and `args` calls one. */
export function scripted(name: string, scripts: string[], args: string[], env: Record<string, string>): Instruction {
  const paths = ['host/common', ...scripts, 'host/run'].map(
    (one) => `distributions/${one.replace('/', '/scripts/')}.sh`,
  );
  return { name, command: { scripts: paths }, args, env, resumable: true };
}

export function unitEnv(unit: string | undefined, stateDir: string): Record<string, string> {
  return {
    STATE_DIR: stateDir,
    UNIT: unit ?? '',
    // Beside the drop-in that tests for it, since at boot the state folder may not be mounted yet.
    HOLD_FILE: unit === undefined ? `${stateDir}/hold` : `/etc/systemd/system/${unit}.d/refloat.hold`,
  };
}

/** Reads the "name value" lines that a survey prints. */
export function factsIn(output: string): {
  all: (name: string) => string[];
  text: (name: string) => string;
  has: (name: string) => boolean;
} {
  const lines = output.split('\n');
  const all = (name: string): string[] =>
    lines.filter((line) => line.startsWith(`${name} `)).map((line) => line.slice(name.length + 1));
  return { all, text: (name) => all(name)[0] ?? '', has: (name) => all(name).length > 0 };
}
