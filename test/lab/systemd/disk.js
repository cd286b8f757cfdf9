import { chmod, chown, copyFile, mkdir, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { run } from '../run.js';
import { ID_SHIFT } from './machine.js';

/** Writes to a host's disk from outside, which works before it boots. Owners are the host's own users. */
export async function openDisk(root) {
  const users = (await readFile(join(root, 'etc/passwd'), 'utf8')).split('\n').map((line) => line.split(':'));

  async function place(path, { owner = 'root', mode = 0o644 }, make) {
    const [, , uid, gid] = users.find(([name]) => name === owner);
    const outside = join(root, path);
    await make(outside);
    await chown(outside, ID_SHIFT + Number(uid), ID_SHIFT + Number(gid));
    await chmod(outside, mode);
  }

  return {
    mkdir: (path, access) => place(path, { mode: 0o755, ...access }, (at) => mkdir(at, { recursive: true })),
    copy: (from, path, access = {}) => place(path, access, (at) => copyFile(from, at)),
    write: (path, text) => place(path, {}, (at) => writeFile(at, text)),
    mount: (path, bytes) => place(path, {}, (at) => run('mount', ['-t', 'tmpfs', '-o', `size=${bytes}`, 'tmpfs', at])),
    /** Puts an empty folder of the machine's own file system at `path`. */
    mountPlainFolder: (path) =>
      place(path, { mode: 0o755 }, async (at) => {
        const folder = await mkdtemp(join(dirname(root), 'folder-'));
        await mkdir(at, { recursive: true });
        await run('mount', ['--bind', '--make-private', folder, at]);
      }),
  };
}
