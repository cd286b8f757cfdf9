import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { RefloatError } from '../../model/errors.js';
import { printable } from './output.js';

export function isInteractive(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Reads one line. There is no answer after Ctrl-C or Ctrl-D, or once `signal` withdraws the question. */
export function ask(
  question: string,
  { hidden = false, signal }: { hidden?: boolean; signal?: AbortSignal } = {},
): Promise<string | undefined> {
  if (signal?.aborted || process.stdin.readableEnded) return Promise.resolve(undefined);
  const prompt = `${printable(question).trimEnd()} `;
  const output = hidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const reader = createInterface({ input: process.stdin, output, prompt, signal, terminal: true, historySize: 0 });
  if (hidden) process.stderr.write(prompt);
  reader.prompt();

  return new Promise((resolve) => {
    let answer: string | undefined;
    reader.once('line', (line) => {
      answer = line;
      reader.close();
    });
    reader.once('error', () => resolve(undefined));
    reader.once('close', () => {
      if (hidden || answer === undefined) process.stderr.write('\n');
      resolve(answer);
    });
  });
}

export async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  return /^\s*y(es)?\s*$/i.test((await ask(`${question} [y/N]`, { signal })) ?? '');
}

export async function askSecret(question: string): Promise<string> {
  const answer = await ask(question, { hidden: true });
  if (answer === undefined) throw declined();
  return answer;
}

export async function requireAgreement(question: string, { yes }: { yes?: boolean }): Promise<void> {
  if (yes) return;
  if (!isInteractive()) throw agreementNeeded();
  if (!(await confirm(question))) throw declined();
}

export function agreementNeeded(): RefloatError {
  return new RefloatError({
    code: 'CONFIRMATION_REQUIRED',
    message: 'This needs your agreement, and there is no terminal to ask on.',
    remedy: 'Run it in a terminal, or add --yes.',
  });
}

export function declined(): RefloatError {
  return new RefloatError({
    code: 'DECLINED',
    message: 'You did not agree, so nothing was changed.',
    remedy: 'Run the command again when you are ready.',
  });
}
