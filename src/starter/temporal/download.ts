import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fetchToFile, sha256Of } from '../../activities/local/download.js';
import { messageOf, RefloatError } from '../../model/errors.js';
import { homePath, makePrivateFolder } from '../processes/folders.js';
import { settings } from './settings.js';

async function checkSum(folder: string, archive: string): Promise<void> {
  const listed = (await readFile(join(folder, 'checksums.txt'), 'utf8')).split('\n').map((line) => line.split(/\s+/));
  const actual = await sha256Of(join(folder, archive));
  if (listed.some(([sum, name]) => name === archive && sum === actual)) return;
  throw new RefloatError({
    code: 'TEMPORAL_DOWNLOAD_CORRUPT',
    message: `${archive} arrived with the SHA-256 ${actual}, which its release does not list for it.`,
    remedy: 'Try again, or install the Temporal CLI yourself so that `temporal` is on PATH.',
  });
}

/** Fetches the Temporal CLI, which holds the server, into the tools folder. Returns its path. */
export async function downloadTemporal(tell: (line: string) => void): Promise<string> {
  const { version, url } = settings.release;
  const release = `${(process.env.REFLOAT_TEMPORAL_MIRROR || url).replace(/\/+$/, '')}/v${version}`;
  const archive = `temporal_cli_${version}_${process.platform}_${process.arch.replace('x64', 'amd64')}.tar.gz`;
  const tools = makePrivateFolder(homePath('tools'));
  const scratch = await mkdtemp(join(tools, 'download-'));
  tell(`Downloading the Temporal server from ${release}/${archive}`);
  try {
    for (const name of ['checksums.txt', archive]) await fetchToFile(`${release}/${name}`, join(scratch, name));
    await checkSum(scratch, archive);
    await promisify(execFile)('tar', ['-xzof', archive, 'temporal'], { cwd: scratch });
    await rename(join(scratch, 'temporal'), join(tools, 'temporal'));
    return join(tools, 'temporal');
  } catch (error) {
    if (error instanceof RefloatError) throw error;
    throw new RefloatError({
      code: 'TEMPORAL_MISSING',
      message: `\`temporal\` is not installed, and downloading it failed: ${messageOf((error as Error).cause ?? error).trim()}.`,
      remedy: `Fetch ${archive} on a machine that is online, and unpack \`temporal\` into ${tools} or onto PATH.`,
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
