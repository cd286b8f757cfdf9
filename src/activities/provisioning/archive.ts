import { createReadStream, createWriteStream } from 'node:fs';
import { join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { messageOf, RefloatError } from '../../model/errors.js';
import { textOf } from '../local/text.js';

export const PROGRAMS = ['etcd', 'etcdctl', 'etcdutl'];

/** Reads a list as `sha256sum` writes it, in either of its styles, and as an editor may have saved it. */
export function listedSum(list: Buffer, archive: string): string | undefined {
  for (const line of textOf(list).split(/[\r\n]+/)) {
    const { sum, name } =
      /^\s*(?<sum>[0-9a-f]{64})\s+\*?(?<name>.+?)\s*$/i.exec(line)?.groups ??
      /^\s*SHA2?-?256 ?\((?<name>.+)\) ?= (?<sum>[0-9a-f]{64})\s*$/i.exec(line)?.groups ??
      {};
    if (name !== undefined && posix.basename(name) === archive) return sum?.toLowerCase();
  }
  return undefined;
}

/** Takes etcd's programs out of a release archive, and nothing else. `source` names it in errors. */
export async function unpackPrograms(archive: string, folder: string, source: string): Promise<string[]> {
  const unusable = (fault: string): RefloatError =>
    new RefloatError({
      code: 'ARTIFACT_UNUSABLE',
      message: `${source} ${fault}.`,
      remedy: "Use the archive of etcd's release as it is.",
    });
  const found: string[] = [];
  const entries = extract();
  async function writeEach(): Promise<void> {
    for await (const entry of entries) {
      const name = posix.basename(entry.header.name);
      if (entry.header.type !== 'file' || !PROGRAMS.includes(name) || found.includes(name)) entry.resume();
      else await pipeline(entry, createWriteStream(join(folder, name), { mode: 0o700 })).then(() => found.push(name));
    }
  }
  await Promise.all([pipeline(createReadStream(archive), createGunzip(), entries), writeEach()]).catch(
    (error: NodeJS.ErrnoException) => {
      throw error.syscall ? error : unusable(`is not a whole .tar.gz file (${messageOf(error)})`);
    },
  );
  if (!found.includes('etcd')) throw unusable('holds no program named etcd');
  return found;
}
