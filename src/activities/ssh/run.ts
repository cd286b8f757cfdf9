import { once } from 'node:events';
import { finished, Readable, type Writable } from 'node:stream';
import { withSignal } from './deadline.js';
import { onHost } from './failures.js';
import type { SessionQueue } from './session-queue.js';
import type { Call } from './session.js';
import type { RunOptions, RunResult } from './shell.js';

const MAX_INLINE_STDIN = 64 * 1024;

/** Runs one script on a borrowed session. An abort, or a failure of the caller's streams, is thrown as it came. */
export async function runScript(
  host: string,
  sessions: SessionQueue,
  script: string,
  { args = [], stdin, stdout, signal }: RunOptions,
): Promise<RunResult> {
  if ([script, ...args].some((text) => text.includes('\0'))) throw new TypeError('A shell cannot take a NUL character');

  const stop = new AbortController();
  const abort = (): void => stop.abort(signal?.reason);
  const fail = (error?: Error | null): void => void (error && stop.abort(error));
  if (signal?.aborted) abort();
  signal?.addEventListener('abort', abort);
  const input = typeof stdin === 'string' && !fitsInRequest(stdin) ? Readable.from([Buffer.from(stdin)]) : stdin;
  if (typeof input === 'object') finished(input, { writable: false }, fail);
  const unwatchOutput = stdout && finished(stdout, { readable: false }, fail);

  const collected: Buffer[] = [];
  const sink = (bytes: Buffer): unknown => (stdout ? write(stdout, bytes, stop.signal) : collected.push(bytes));
  try {
    const { code, stderr } = await runCall(sessions, { script, args, stdin: input, stdout: sink }, stop.signal);
    return { code, stdout: Buffer.concat(collected).toString(), stderr };
  } catch (error) {
    throw stop.signal.aborted ? stop.signal.reason : onHost(error, host);
  } finally {
    signal?.removeEventListener('abort', abort);
    unwatchOutput?.();
    if (typeof input === 'object') input.destroy();
  }
}

async function runCall(sessions: SessionQueue, call: Call, signal: AbortSignal): Promise<Omit<RunResult, 'stdout'>> {
  const session = await sessions.borrow(signal);
  try {
    signal.throwIfAborted();
    return await withSignal(session.run(call), signal);
  } catch (error) {
    session.close();
    throw error;
  } finally {
    sessions.giveBack(session);
  }
}

function fitsInRequest(text: string): boolean {
  return text.length <= MAX_INLINE_STDIN && !text.includes('\0');
}

async function write(stream: Writable, bytes: Buffer, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  if (!stream.write(bytes)) await once(stream, 'drain', { signal });
}
