import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { PassThrough, type Readable } from 'node:stream';
import { RefloatError } from '../../model/errors.js';
import { lastLines } from '../planner/instruction-script.js';
import type { HostShell, RunResult } from '../ssh/shell.js';

export interface LentFile {
  bytes: number;
  content: Readable;
}

export async function readFromWorker(path: string): Promise<LentFile> {
  return { bytes: (await stat(path)).size, content: createReadStream(path) };
}

export async function readFromHost(shell: HostShell, path: string, signal: AbortSignal): Promise<LentFile> {
  const checked = ({ code, stdout, stderr }: RunResult): string => {
    if (code === 0) return stdout;
    throw new RefloatError({
      code: 'RESTORE_TOOL_MISSING',
      host: shell.host,
      message: `${path} could not be read, to lend it.`,
      remedy: "Install etcd's tools on every member.",
      log: lastLines(stderr),
    });
  };
  const bytes = Number(checked(await shell.run('wc -c <"$1"', { args: [path], signal })));
  const content = new PassThrough();
  shell
    .run('cat <"$1"', { args: [path], stdout: content, signal })
    .then(checked)
    .then(
      () => content.end(),
      (error: Error) => content.destroy(error),
    );
  return { bytes, content };
}
