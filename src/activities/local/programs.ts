// Programs that are installed on the worker's own machine.
import { execFile } from 'node:child_process';
import { delimiter, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Tool } from '../../model/situation.js';

const PROBE_MS = 20_000;

export interface Program {
  path: string;
  version: string;
}

/** The folders of lists such as PATH, each once. */
export function foldersIn(...lists: (string | undefined)[]): string[] {
  return [...new Set(lists.flatMap((list) => list?.split(delimiter) ?? []).filter(Boolean))];
}

/** Every copy that runs and tells its version when given `argument`, in the order of the folders. */
export async function copiesOf(program: string, folders: string[], argument = '--version'): Promise<Program[]> {
  const probes = folders.map(async (folder): Promise<Program[]> => {
    const path = resolve(folder, program);
    const asking = promisify(execFile)(path, [argument], { env: { ETCDCTL_API: '3' }, timeout: PROBE_MS });
    const { stdout } = await asking.catch(() => ({ stdout: '' }));
    const version = /\d+\.\d+\.\d+\S*/.exec(stdout)?.[0];
    return version === undefined ? [] : [{ path, version }];
  });
  return (await Promise.all(probes)).flat();
}

export async function restoreToolsIn(folders: string[]): Promise<Tool[]> {
  const tools = (['etcdutl', 'etcdctl'] as const).map(async (program) =>
    (await copiesOf(program, folders, 'version')).map((copy) => ({ ...copy, program })),
  );
  return (await Promise.all(tools)).flat();
}
