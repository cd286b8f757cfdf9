// The lab's etcd programs, packed as etcd's releases are.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from './run.js';
import { ensureTools, tools } from './tools.js';

export const ARCH = process.arch === 'x64' ? 'amd64' : process.arch;
export const archiveOf = (version) => `etcd-v${version}-linux-${ARCH}.tar.gz`;

export async function versionOf(series) {
  const env = { ...process.env, ETCD_UNSUPPORTED_ARCH: ARCH };
  return /etcd Version: (\S+)/.exec(await run(tools.etcd[series].etcd, ['--version'], { env }))[1];
}

async function pack(folder, series) {
  const archive = archiveOf(await versionOf(series));
  const inside = archive.replace('.tar.gz', '');
  await symlink(tools.etcd[series].dir, join(folder, inside));
  await run('tar', ['--create', '--dereference', '-I', 'gzip -1', '--file', archive, inside], { cwd: folder });
  await rm(join(folder, inside));
  const sum = createHash('sha256').update(await readFile(join(folder, archive)));
  return `${sum.digest('hex')}  ${archive}\n`;
}

/** A folder with both series and their SHA256SUMS, made once, and each series' whole version. */
export async function ensureArtifacts() {
  await ensureTools();
  const [older, newer] = await Promise.all(['3.4', '3.5'].map(versionOf));
  const path = join(tools.dir, `artifacts-${older}-${newer}`);
  if (!existsSync(path)) {
    await mkdir(tools.dir, { recursive: true });
    const draft = await mkdtemp(`${path}.part-`);
    await writeFile(
      join(draft, 'SHA256SUMS'),
      (await Promise.all(['3.4', '3.5'].map((one) => pack(draft, one)))).join(''),
    );
    await rename(draft, path);
  }
  return { path, older, newer };
}
