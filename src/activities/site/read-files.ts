import { isUtf8 } from 'node:buffer';
import { readingFiles } from '../../distributions/host/site.js';
import type { Files } from '../../distributions/rebuilding.js';
import { RefloatError } from '../../model/errors.js';
import type { PlacedFile } from '../../model/host-file.js';
import { lastLines, runReadOnly } from '../planner/instruction-script.js';
import type { HostShell } from '../ssh/shell.js';

/** Only text has its addresses rewritten. */
export const asContent = (bytes: Buffer): PlacedFile['content'] => (isUtf8(bytes) ? bytes.toString() : bytes);

/** Whatever exists of these files and folders, with the folders above. `skipped` were unreadable, or over 1 MiB. */
export async function readWholeFiles(
  shell: HostShell,
  paths: string[],
  signal?: AbortSignal,
): Promise<{ files: Files; skipped: string[] }> {
  const { code, stdout, stderr } = await runReadOnly(shell, readingFiles([...new Set(paths)]), signal);
  if (code !== 0) {
    const finding = { host: shell.host, message: 'Its files could not be read.', log: lastLines(stderr) };
    const remedy = 'Check that the login is root, or has sudo.';
    throw new RefloatError({ code: 'SURVEY_FAILED', ...finding, remedy }, { transient: code > 128 });
  }
  const files: Files = new Map();
  const skipped: string[] = [];
  const decode = (text = ''): Buffer => Buffer.from(text, 'base64');
  for (const [kind, mode = '', owner, coded, content] of stdout.split('\n').map((line) => line.split(' '))) {
    const path = decode(coded).toString();
    if (kind === 'skipped') skipped.push(path);
    if (kind !== 'file' && kind !== 'folder') continue;
    files.set(path, {
      path,
      kind,
      mode: parseInt(mode, 8),
      owner: String(decode(owner)),
      content: asContent(decode(content)),
    });
  }
  return { files, skipped };
}
