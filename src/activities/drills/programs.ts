import { execFile } from 'node:child_process';
import { delimiter, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Installed } from '../../model/drills/place.js';

const PROBE_MS = 10_000;

async function find(folders: string[], program: string, argument: string): Promise<Installed['servers']> {
  const probes = folders.map(async (folder) => {
    const path = resolve(folder, program);
    const asking = promisify(execFile)(path, [argument], { env: { ETCDCTL_API: '3' }, timeout: PROBE_MS });
    const { stdout } = await asking.catch(() => ({ stdout: '' }));
    const version = /version: (\S+)/i.exec(stdout)?.[1];
    return version === undefined ? [] : [{ path, version }];
  });
  return (await Promise.all(probes)).flat();
}

/** etcd's programs in a folder of the worker, or else on its PATH. */
export async function installedIn(folder: string | undefined): Promise<Installed> {
  const folders = folder === undefined ? (process.env.PATH ?? '').split(delimiter).filter(Boolean) : [folder];
  const tools = (['etcdutl', 'etcdctl'] as const).map(async (program) =>
    (await find(folders, program, 'version')).map((found) => ({ ...found, program })),
  );
  return { servers: await find(folders, 'etcd', '--version'), tools: (await Promise.all(tools)).flat() };
}
