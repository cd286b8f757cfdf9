import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { spawnDetached } from '../processes/detached.js';
import { makePrivateFolder } from '../processes/folders.js';
import { registerUser } from '../temporal/users.js';
import { RUNNER_FLAGS } from './flags.js';
import { runnerLog, runnerSeat } from './registry.js';

export interface Assignment {
  workflowId: string;
  runId: string;
  taskQueue: string;
  local: boolean;
  /** The command's environment once it has asked for passphrases. */
  env: NodeJS.ProcessEnv;
}

/** A runner that loads its code and then waits. If this process ends without assigning it, it ends too. */
export interface StandbyRunner {
  /** Does nothing when another runner has taken the operation in the meantime. */
  assign(assignment: Omit<Assignment, 'env'>): Promise<void>;
  /** Ends the runner, unless it has been assigned. */
  dismiss(): void;
}

export function launchRunner(workflowId: string): StandbyRunner {
  const log = runnerLog(workflowId);
  makePrivateFolder(dirname(log));
  const program = fileURLToPath(new URL('main.js', import.meta.url));
  // The heap has no cap: with one, V8 doubled the CPU that a stream costs, and saved no memory.
  const child = spawnDetached(process.execPath, [...RUNNER_FLAGS, program, workflowId], {
    log,
    stdin: 'pipe',
    // Otherwise glibc keeps a pool of freed buffers for each thread.
    env: { MALLOC_ARENA_MAX: '2', ...process.env },
  });
  // Whoever follows the operation notices a runner that died, and shows its log.
  child.on('error', () => undefined).stdin?.on('error', () => undefined);
  let isAssigned = false;
  const dismiss = (): void => void (isAssigned || child.kill());

  return {
    dismiss,
    async assign(assignment) {
      if (child.pid === undefined || runnerSeat(assignment.taskQueue).claim(child.pid).pid !== child.pid) {
        return dismiss();
      }
      isAssigned = true;
      if (assignment.local) registerUser(child.pid);
      await new Promise<void>((sent) => child.stdin?.end(JSON.stringify({ ...assignment, env: process.env }), sent));
    },
  };
}
