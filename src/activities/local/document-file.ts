import { createReadStream } from 'node:fs';
import { LIMITS } from '../../model/documents/limits.js';
import { messageOf, RefloatError } from '../../model/errors.js';
import { formatBytes } from '../../model/units.js';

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

/** UTF-16 shows by its byte-order mark or, since YAML starts in ASCII, by a zero byte in the first character. */
export function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}

/** The text of a file of documents. Bytes that are not valid in its encoding become U+FFFD. */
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
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes).replace(/\cZ$/, '');
  if (/[^\P{Cc}\t\n\r\x7f-\x9f]/u.test(text)) {
    throw unreadable(file, 'is not a text file', 'Check that -f names the YAML file, saved as UTF-8 or UTF-16.');
  }
  return text;
}
