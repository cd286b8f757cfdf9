import { nearest, quoted } from '../../documents/suggest.js';
import type { Finding } from '../../errors.js';
import { type Column, columnLetter, COLUMNS, columnTitled, REQUIRED_COLUMNS, type Row } from './columns.js';

export interface Header {
  positions: Map<Column, number>;
  errors: Finding[];
  warnings: Finding[];
}

export function readHeader(file: string, { number, cells }: Row): Header {
  const positions = new Map<Column, number>();
  const errors: Finding[] = [];
  const place = (index: number): string => `${file}, row ${number}, column ${columnLetter(index)}`;
  cells.forEach((title, index) => {
    const column = columnTitled(title);
    if (column === undefined) return;
    const first = positions.get(column);
    if (first === undefined) return void positions.set(column, index);
    const message = `${place(index)}: ${quoted(title)} is a second ${column}, after column ${columnLetter(first)}.`;
    errors.push({ code: 'CSV_HEADER_INVALID', message, remedy: 'Remove or rename one of them.' });
  });

  const hasAccount = positions.has('bmc_username') || positions.has('bmc_password');
  const needed: Column[] = hasAccount
    ? [...REQUIRED_COLUMNS, 'bmc_ip', 'bmc_username', 'bmc_password']
    : REQUIRED_COLUMNS;
  for (const column of needed.filter((one) => !positions.has(one))) {
    const message = `${file}, row ${number}: there is no column ${column}.`;
    errors.push({
      code: 'CSV_HEADER_INVALID',
      message,
      remedy: 'Add it, or give that title to the column that holds it.',
    });
  }

  const absent = COLUMNS.filter((column) => !positions.has(column));
  const warnings = cells.flatMap((title, index): Finding[] => {
    if (title.trim() === '' || columnTitled(title) !== undefined) return [];
    const meant = nearest(title.slice(0, 80), absent);
    const remedy = meant ? `Did you mean ${quoted(meant)}?` : 'To keep what it says, put that in labels.';
    return [{ code: 'CSV_IGNORED', message: `${place(index)}: the column ${quoted(title)} is not used.`, remedy }];
  });
  return { positions, errors, warnings };
}
