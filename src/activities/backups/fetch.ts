import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { messageOf, RefloatError } from '../../model/errors.js';
import type { Seat } from '../../model/permit.js';
import type { SnapshotSource } from '../../model/source.js';
import { lastLines } from '../planner/instruction-script.js';
import { inspectSnapshot } from '../snapshots/inspect.js';
import { PartFile } from '../snapshots/part-file.js';
import type { Transfer } from '../snapshots/transfer.js';
import type { SshPool } from '../ssh/pool.js';
import type { HostShell } from '../ssh/shell.js';
import { scratchFolder } from './scratch.js';

/** Copies a file from a host into a private folder on the worker, and gives the copy's path. */
export async function fetchFile(shell: HostShell, path: string, folder: string, transfer: Transfer): Promise<string> {
  const copy = join(folder, `fetched-${Buffer.from(shell.host).toString('hex').slice(0, 200)}`);
  await rm(copy, { force: true });
  let bytes = 0;
  const file = await PartFile.create(copy, (chunk) => transfer.onProgress?.({ bytes: (bytes += chunk.length) }));
  try {
    const { code, stderr } = await shell.run('cat <"$1"', {
      args: [path],
      stdout: file.stream,
      signal: transfer.signal,
    });
    if (code !== 0) {
      const finding = { host: shell.host, message: `${path} cannot be read.`, remedy: 'Check that it is still there.' };
      throw new RefloatError(
        { code: 'SNAPSHOT_UNREADABLE', ...finding, log: lastLines(stderr) },
        { transient: code > 128 },
      );
    }
    await finished(file.stream.end());
    await file.sync();
    return copy;
  } catch (error) {
    if (file.failure === undefined) throw error;
    throw new RefloatError({
      code: 'SCRATCH_UNWRITABLE',
      message: `${path} on ${shell.host} cannot be copied into ${folder}: ${messageOf(file.failure)}.`,
      remedy: 'Free some space there, or point REFLOAT_HOME at a larger disk.',
    });
  } finally {
    await file.close();
  }
}

/** A stopped member's database file, which serves as a snapshot where no etcd can be run on the data. */
export async function fetchDatabase(
  pool: SshPool,
  { operation, host, path }: Seat & { path: string },
  transfer: Transfer,
): Promise<SnapshotSource> {
  const shell = pool.shell(host);
  const copy = await fetchFile(shell, path, await scratchFolder(operation), transfer);
  const facts = await inspectSnapshot(copy, { ...transfer, allowDbFile: true, label: `${path} on ${shell.host}` });
  return { kind: 'snapshot', name: 'the recovered data', path: copy, facts };
}
