import { openSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

let outputs = [2];

export function logTo(file, alsoToStderr) {
  outputs = [openSync(file, 'a'), ...(alsoToStderr ? [2] : [])];
}

const at = (level) => (message) => {
  const time = new Date().toISOString().replace(/\.\d+/, '');
  for (const output of outputs) writeSync(output, `time="${time}" level=${level} msg=${JSON.stringify(message)}\n`);
};

export const log = { info: at('info'), warn: at('warning'), error: at('error') };

export function fatal(error) {
  at('fatal')(`Error: ${error instanceof TypeError ? error.stack : error.message}`);
  process.exit(1);
}

/** For `.catch`: says what was being done. */
export const prefixed = (prefix) => (cause) => {
  throw new Error(`${prefix}: ${cause.message}`, { cause });
};

/** Tries for ever, ever less often, and logs each new reason to wait. */
export async function persist(what, attempt, { interval = 200, longest = 1000 } = {}) {
  for (let last, pause = interval; ; pause = Math.min(pause * 1.2, longest)) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof TypeError) throw error;
      if (error.message !== last) log.info(`${what}: ${error.message}`);
      last = error.message;
    }
    await sleep(pause);
  }
}
