import { createReadStream } from 'node:fs';
import { LIMITS } from '../../model/documents/limits.js';
import { messageOf, RefloatError } from '../../model/errors.js';
import { formatBytes } from '../../model/units.js';
import { textOf } from './text.js';

function unreadable(file: string, problem: string, remedy: string): RefloatError {
  return new RefloatError({ code: 'FILE_UNREADABLE', message: `${file} ${problem}.`, remedy });
}

/** Stops one byte past the limit, so a pipe or device with no end is refused as quickly as a large file. */
async function readBounded(file: string): Promise<Buffer> {
  try {
    return Buffer.concat(await createReadStream(file, { end: LIMITS.fileBytes }).toArray());
  } catch (error) {
    switch ((error as NodeJS.ErrnoException).code) {
      case 'ENOENT':
        throw new RefloatError({
          code: 'FILE_MISSING',
          message: `${file} does not exist.`,
          remedy: 'Name the file with -f, or write one with `refloat init USER@HOST`.',
        });
      case 'EISDIR':
        throw unreadable(file, 'is a folder', 'Name the YAML file in it with -f.');
      default:
        throw unreadable(file, `cannot be read: ${messageOf(error)}`, 'Correct the path, or its permissions.');
    }
  }
}

/** The text of a file of documents. */
export async function readDocumentFile(file: string): Promise<string> {
  const bytes = await readBounded(file);
  if (bytes.length > LIMITS.fileBytes) {
    throw new RefloatError({
      code: 'DOCUMENTS_TOO_LARGE',
      message: `${file} exceeds the limit of ${formatBytes(LIMITS.fileBytes)}.`,
      remedy: 'Check that -f names the YAML file, and give each cluster a file of its own.',
    });
  }
  // Some Windows tools end a file with Ctrl-Z.
  const text = textOf(bytes).replace(/\cZ$/, '');
  if (/[^\P{Cc}\t\n\r\x7f-\x9f]/u.test(text)) {
    throw unreadable(file, 'is not a text file', 'Check that -f names the YAML file, saved as UTF-8 or UTF-16.');
  }
  return text;
}
