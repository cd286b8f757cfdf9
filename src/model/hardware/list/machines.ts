import { quoted } from '../../documents/suggest.js';
import type { Finding } from '../../errors.js';
import { countOf } from '../../units.js';
import { bmcIdentity } from '../power.js';
import { Fault, maskOf, READERS, type Values } from './cells.js';
import { type Column, columnLetter, columnTitled, REQUIRED_COLUMNS, type Row, type Table } from './columns.js';
import { readHeader } from './header.js';

/** One good row. */
export type Machine = Omit<Values, 'netmask'> & { hostname: string; ip_address: string; netmask?: string };

export interface MachineList {
  /** Complete only when there are no errors. */
  machines: Machine[];
  errors: Finding[];
  warnings: Finding[];
}

type Remark = [column: Column, fault: Fault];

const UNIQUE_COLUMNS = ['hostname', 'ip_address', 'mac', 'bmc_ip'] as const;
/** But not a formula's failure, such as #REF! or #N/A. */
const COMMENT = /^#(?![A-Z/0]+[!?A]$)/;
const BMC_COLUMNS: Column[] = ['bmc_ip', 'bmc_username', 'bmc_password'];

/** Text pasted from a web page brings spaces of no width with it. */
const tidy = (cell: string): string => cell.replace(/[\u200B-\u200F\u2060\uFEFF]/g, '').trim();

function isFiller({ cells }: Row, header: Row): boolean {
  // "#" opens a comment only where it cannot be a password, or a number in a column of the user's own.
  const leading = columnTitled(header.cells[0] ?? '');
  if (leading !== undefined && leading !== 'bmc_password' && COMMENT.test(cells[0] ?? '')) return true;
  return cells.every((cell) => tidy(cell) === '') || cells.join() === header.cells.join();
}

function readCells(texts: Map<Column, string>): { values: Values; faults: Remark[] } {
  const values: Record<string, unknown> = {};
  const faults: Remark[] = [];
  const hasAccount = Boolean(texts.get('bmc_username')) || Boolean(texts.get('bmc_password'));
  for (const [column, text] of texts) {
    const read = text === '' ? undefined : READERS[column](text);
    if (read instanceof Fault) faults.push([column, read]);
    else if (read !== undefined) values[column] = read;
    else if (REQUIRED_COLUMNS.includes(column))
      faults.push([column, new Fault('is empty', 'Every machine needs one.')]);
    else if (hasAccount && BMC_COLUMNS.includes(column)) {
      faults.push([column, new Fault('is empty', `Fill in all of ${BMC_COLUMNS.join(', ')}, or none.`)]);
    }
  }
  const { netmask, ip_address: address } = values as Values;
  if (typeof netmask === 'number' && address !== undefined) {
    values.netmask = maskOf(netmask, address);
    if (!values.netmask) faults.push(['netmask', new Fault('is too long for IPv4', 'Give at most /32.')]);
  }
  return { values, faults };
}

/** What is accepted, as EKS Anywhere accepts it, but is probably not meant. */
function doubtsAbout({ labels = [], bmc_ip, bmc_username }: Values): Remark[] {
  const last = new Map(labels);
  const doubts: (Remark | false)[] = [
    labels.some(([key, value]) => last.get(key) !== value) && [
      'labels',
      new Fault('gives one key two values, and the last is used', 'Remove the other.'),
    ],
    bmc_ip !== undefined &&
      bmc_username === undefined && ['bmc_ip', new Fault('has no account', 'Fill in bmc_username and bmc_password.')],
  ];
  return doubts.filter((doubt) => doubt !== false);
}

/** Remembers what each row has claimed. A BMC at a bare address shares the hosts' addresses. */
function claims(): (values: Values, row: number) => Remark[] {
  const owners = new Map<string, string>();
  return (values, row) =>
    UNIQUE_COLUMNS.flatMap((column): Remark[] => {
      const value = values[column];
      if (value === undefined) return [];
      const key = column === 'bmc_ip' ? `ip_address ${bmcIdentity(value)}` : `${column} ${value}`;
      const owner = owners.get(key);
      if (owner !== undefined) return [[column, new Fault(`is also the ${owner}`, 'Each machine needs its own.')]];
      owners.set(key, `${column} of row ${row}`);
      return [];
    });
}

/** Reads every row, and finds all that is wrong. No finding holds a password. */
export function readMachines(file: string, { header, rows }: Table): MachineList {
  const { positions, errors, warnings } = readHeader(file, header);
  const machines: Machine[] = [];
  const claim = claims();
  const width = header.cells.findLastIndex((title) => title.trim() !== '') + 1;
  const passwords = new Set(rows.map(({ cells }) => cells[positions.get('bmc_password') ?? -1]));
  const filled = rows.filter((row) => !isFiller(row, header));

  for (const { number, cells } of filled) {
    const texts = new Map<Column, string>();
    for (const [column, index] of positions) {
      const cell = cells[index] ?? '';
      texts.set(column, column === 'bmc_password' && cell.trim() !== '' ? cell : tidy(cell));
    }
    const { values, faults } = readCells(texts);
    // In a row with a separator too many or too few, any cell may be the password, or a piece of it.
    const isShifted = cells.length < width || cells.slice(width).some((cell) => cell.trim() !== '');
    const mayBeShifted = isShifted || cells.length > header.cells.length;
    const describe = ([column, { problem, remedy }]: Remark): Omit<Finding, 'code'> => {
      const text = texts.get(column) ?? '';
      const isShown = text !== '' && !mayBeShifted && !passwords.has(text) && !/[\r\n]|^[^:]*:.*@/s.test(text);
      const place = `${file}, row ${number}, column ${columnLetter(positions.get(column) ?? 0)} (${column})`;
      return {
        message: `${place}: ${isShown && column !== 'bmc_password' ? quoted(text) : 'the cell'} ${problem}.`,
        remedy,
      };
    };

    const counted = `${file}, row ${number} has ${countOf(cells.length, 'cell')}, and the header has ${width}`;
    if (isShifted && (faults.length > 0 || cells.length > width)) {
      const remedy = 'Give it one cell for each column, and put a cell that holds the separator in double quotes.';
      errors.push({ code: 'CSV_ROW_INVALID', message: `${counted}.`, remedy });
      continue;
    }
    if (isShifted) {
      warnings.push({
        code: 'CSV_DOUBTFUL',
        message: `${counted}: the last are taken as empty.`,
        remedy: 'Check that the row is whole.',
      });
    }
    errors.push(
      ...faults.map((fault): Finding => ({ code: 'CSV_VALUE_INVALID', ...describe(fault) })),
      ...claim(values, number).map((fault): Finding => ({ code: 'CSV_VALUE_REPEATED', ...describe(fault) })),
    );
    if (faults.length > 0) continue;
    warnings.push(...doubtsAbout(values).map((doubt): Finding => ({ code: 'CSV_DOUBTFUL', ...describe(doubt) })));
    machines.push(values as Machine);
  }
  if (filled.length === 0) {
    errors.push({
      code: 'FILE_EMPTY',
      message: `${file} has a header and no machines.`,
      remedy: 'Add a row for each.',
    });
  }
  return { machines, errors, warnings };
}
