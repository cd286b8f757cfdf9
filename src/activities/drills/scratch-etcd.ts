import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { drillInstruction, readingIn } from '../../distributions/drill.js';
import type { DrillPrograms, Reading } from '../../model/drills/verdict.js';
import { RefloatError } from '../../model/errors.js';
import type { Decimal } from '../../model/member.js';
import { instructionScript, lastLines } from '../planner/instruction-script.js';
import type { Transfer } from '../snapshots/transfer.js';
import type { HostShell, RunResult } from '../ssh/shell.js';
import { scratchCopyOf } from './scratch-copy.js';

export interface Place {
  /** Absent for the worker. */
  shell?: HostShell;
  folder: string;
  programs: DrillPrograms;
}

/** In a session of its own, so that a kill of the worker's process group leaves it to clean up. */
async function runHere(script: string, stdin: Readable, signal?: AbortSignal): Promise<RunResult> {
  signal?.throwIfAborted();
  const child = spawn('/bin/sh', ['-c', script], { detached: true });
  const hangUp = (): void => void child.stdin.destroy();
  signal?.addEventListener('abort', hangUp);
  // A script that has failed stops reading, and says why itself.
  stdin.on('error', hangUp).pipe(child.stdin.on('error', () => undefined));
  try {
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    if (stdin.errored) throw stdin.errored;
    return { code: child.exitCode ?? 1, stdout, stderr };
  } finally {
    signal?.removeEventListener('abort', hangUp);
    hangUp();
  }
}

/** Restores a verified snapshot into an etcd of its own and reads it. That etcd and its data end with this call. */
export async function readBack(
  { shell, folder, programs }: Place,
  plainPath: string,
  revision: Decimal,
  { signal, onProgress }: Transfer = {},
): Promise<Reading> {
  const copy = await scratchCopyOf(plainPath);
  const script = instructionScript(drillInstruction(programs, folder, { bytes: copy.bytes, revision }));
  const stdin = new PassThrough();
  const source = Readable.from(copy.chunks(), { objectMode: false });
  let bytes = 0;
  // The script takes the end of its input for Refloat's death.
  source.on('error', (error) => stdin.destroy(error)).pipe(stdin, { end: false });
  source.on('data', (chunk: Buffer) => onProgress?.({ bytes: (bytes += chunk.length), total: copy.bytes }));

  const running = shell ? shell.run(script, { stdin, signal }) : runHere(script, stdin, signal);
  const { stdout, stderr } = await running.finally(() => source.destroy());
  const log = lastLines(stderr);
  const reading = readingIn(stdout, log);
  if (reading) return reading;
  throw new RefloatError({
    code: 'DRILL_ETCD_FAILED',
    host: shell?.host,
    message: `The scratch etcd failed in ${folder}, through no fault of the snapshot: ${log.at(-1) ?? 'it was killed'}.`,
    remedy: "Check the free space and memory there, and that etcd's programs run. Then drill again.",
    log,
  });
}
