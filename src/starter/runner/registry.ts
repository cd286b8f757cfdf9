import { createHash, randomBytes } from 'node:crypto';
import { rmSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { homePath, namesIn } from '../processes/folders.js';
import { Seat } from '../processes/seat.js';
import { settings } from '../temporal/settings.js';

export const shortDigest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 12);

/** No other operation ever uses it, so no worker can wake this operation by accident. */
export function newPrivateQueue(): string {
  return `refloat-runner-${randomBytes(8).toString('hex')}`;
}

export function isPrivateQueue(taskQueue: string): boolean {
  return /^refloat-runner-[0-9a-f]{16}$/.test(taskQueue);
}

/** How Temporal knows this REFLOAT_HOME's runners from those of other machines. */
export function runnerIdentity(): string {
  return `runner-${shortDigest(homePath())}@${hostname()}`;
}

export function runnerSeat(taskQueue: string): Seat {
  return new Seat(homePath('runners', taskQueue));
}

/** Held by the command that follows an operation. */
export function watcherSeat(workflowId: string): Seat {
  return new Seat(homePath('watchers', shortDigest(workflowId)));
}

export function runnerLog(workflowId: string): string {
  return homePath('logs', `${encodeURIComponent(workflowId)}.log`);
}

/** Logs and seats are kept for as long as Temporal keeps their operations. */
export function forgetOldOperations(): void {
  const cutoff = Date.now() - settings.retentionDays * 86_400_000;
  for (const folder of ['logs', 'runners', 'watchers']) {
    for (const path of namesIn(homePath(folder)).map((name) => homePath(folder, name))) {
      const changed = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (changed < cutoff && !new Seat(path).holder()) rmSync(path, { recursive: true, force: true });
    }
  }
}
