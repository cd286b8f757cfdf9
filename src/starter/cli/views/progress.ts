import { createLogUpdate } from 'log-update';
import type { Step } from '../../operations/timeline.js';
import { note, printable } from '../output.js';
import { describeStep, plainStepLine } from './steps.js';

/** Shows an operation's steps on stderr as they run. */
export interface Progress {
  /** How often the running steps are shown afresh. */
  readonly intervalMs: number;
  say(text: string): void;
  started(step: Step): void;
  ended(step: Step): void;
  running(steps: Step[]): void;
  /** Clears the way for a question or the report. */
  clear(): void;
}

function plainProgress(): Progress {
  const intervalMs = 5000;
  return {
    intervalMs,
    say: note,
    started: ({ summary, status }) => status === 'running' && note(`started   ${summary}`),
    ended: (step) => note(plainStepLine(step)),
    running(steps) {
      const isWorthALine = (step: Step): boolean => Boolean(step.progress ?? step.retrying);
      for (const step of steps.filter(isWorthALine)) note(plainStepLine(step));
    },
    clear: () => undefined,
  };
}

const MARKS = { running: ['›', 36], done: ['✓', 32], failed: ['✗', 31], cancelled: ['-', 33] } as const;

function markedLine(step: Step): string {
  const [mark, colour] = MARKS[step.status];
  return `${process.env.NO_COLOR ? mark : `\x1b[${colour}m${mark}\x1b[0m`} ${describeStep(step)}`;
}

function liveProgress(): Progress {
  // Hiding the cursor would install signal handlers that end the process before it can detach.
  const area = createLogUpdate(process.stderr, { showCursor: true });
  const clear = (): void => area.clear();
  const print = (text: string): void => {
    clear();
    process.stderr.write(`${text}\n`);
  };
  return {
    intervalMs: 500,
    say: (text) => print(printable(text)),
    started: () => undefined,
    ended: (step) => print(markedLine(step)),
    running: (steps) => (steps.length > 0 ? area(steps.map(markedLine).join('\n')) : clear()),
    clear,
  };
}

export function isLiveTerminal(): boolean {
  return process.stderr.isTTY && process.env.TERM !== 'dumb';
}

export function createProgress(): Progress {
  return isLiveTerminal() ? liveProgress() : plainProgress();
}
