import { CsvError, parse } from 'csv-parse/sync';
import { createReadStream } from 'node:fs';
import { messageOf, RefloatError } from '../../model/errors.js';
import { columnTitled, type Row, type Table } from '../../model/hardware/list/columns.js';
import { formatBytes } from '../../model/units.js';
import { textOf } from '../local/text.js';

const LARGEST_FILE = 32 << 20;
const MOST_LINES = 50_000;
const DELIMITERS = [',', ';', '\t'];
/** How far down the header is looked for. */
const TITLE_LINES = 100;
const SAVE_AS_CSV = 'Name a list that is saved as CSV, in UTF-8 or UTF-16.';

function unreadable(file: string, problem: string, remedy = SAVE_AS_CSV): RefloatError {
  return new RefloatError({ code: 'FILE_UNREADABLE', message: `${file} ${problem}.`, remedy });
}

async function readText(file: string): Promise<string> {
  const chunks = await createReadStream(file, { end: LARGEST_FILE })
    .toArray()
    .catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'EISDIR') throw unreadable(file, 'is a folder');
      if (error.code !== 'ENOENT')
        throw unreadable(file, `cannot be read: ${messageOf(error)}`, 'Correct its permissions.');
      throw new RefloatError({ code: 'FILE_MISSING', message: `${file} does not exist.`, remedy: 'Correct the path.' });
    });
  const bytes = Buffer.concat(chunks);
  if (bytes.length > LARGEST_FILE) throw unreadable(file, `is larger than ${formatBytes(LARGEST_FILE)}`);
  const text = textOf(bytes).replace(/\cZ$/, '');
  if (text.includes('\0')) throw unreadable(file, 'is not text: it may be a workbook');
  if (text.trim() !== '') return text;
  throw new RefloatError({ code: 'FILE_EMPTY', message: `${file} is empty.`, remedy: SAVE_AS_CSV });
}

/** Without the empty rows that a spreadsheet may save below a list, by the million. */
function linesOf(file: string, text: string): string[] {
  let end = text.length;
  while (end > 0 && /[\s,;]/.test(text[end - 1]!)) end--;
  end += text.slice(end).search(/[\r\n]|$/);
  // Looking behind keeps a long run of CRs from being scanned again from each of them.
  const lines = text.slice(0, end).split(/(?<!\r)\r*\n|\r/, MOST_LINES + 1);
  if (lines.length > MOST_LINES) throw unreadable(file, `has more than ${MOST_LINES} lines`, 'Split the list.');
  return lines;
}

/** The line, and the separator, that give the most known titles. So a title above the header may hold some too. */
function findHeader(lines: string[]): { index: number; delimiter: string } | undefined {
  const candidates = lines.slice(0, TITLE_LINES).flatMap((line, index) =>
    DELIMITERS.map((delimiter) => {
      const known = new Set(line.split(delimiter).flatMap((title) => columnTitled(title) ?? [])).size;
      return { index, delimiter, known };
    }),
  );
  return candidates.filter(({ known }) => known > 0).sort((a, b) => b.known - a.known)[0];
}

function parseRows(file: string, text: string, delimiter: string, firstRow: number): Row[] {
  try {
    const records = parse(text, {
      delimiter,
      record_delimiter: '\n',
      trim: true,
      relax_quotes: true,
      relax_column_count: true,
    });
    return records.map((cells, index) => ({ number: firstRow + index, cells }));
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The parser's own message quotes the cell, which may be a password.
    throw new RefloatError({
      code: 'CSV_ROW_INVALID',
      message: `${file}, row ${firstRow + Number(error.records)}: a quoted cell is not closed where it should end.`,
      remedy: 'Put the whole cell in double quotes, and double each quote within it.',
    });
  }
}

/** A hardware list's header and the rows below it, however a spreadsheet has saved them. */
export async function readTable(file: string): Promise<Table> {
  const lines = linesOf(file, await readText(file));
  const found = findHeader(lines);
  const [header, ...rows] = found
    ? parseRows(file, lines.slice(found.index).join('\n'), found.delimiter, found.index + 1)
    : [];
  if (header) return { header, rows };
  throw new RefloatError({
    code: 'CSV_HEADER_INVALID',
    message: `${file} has no header row with commas, semicolons or tabs between its titles.`,
    remedy: 'Begin it with the titles of its columns, as in hostname,ip_address,mac,labels.',
  });
}
