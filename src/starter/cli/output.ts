import { stripVTControlCharacters } from 'node:util';
import type { CommonFlags } from './flags/common.js';

let emitted = false;

/** Removes what could move a terminal's cursor or reorder its text, since hosts supply much of what is shown. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, '');
}

/** Prints a command's result on stdout. */
export function emit(flags: Pick<CommonFlags, 'output'>, json: object, text: string): void {
  emitted = true;
  const shown = flags.output === 'json' ? JSON.stringify(json, undefined, 2) : printable(text);
  if (shown !== '') process.stdout.write(shown.endsWith('\n') ? shown : `${shown}\n`);
}

export function hasEmitted(): boolean {
  return emitted;
}

/** Prints on stderr. */
export function note(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export function table(rows: string[][]): string {
  const cleaned = rows.map((row) => row.map((cell) => printable(cell).replace(/[\n\t]+/g, ' ')));
  const widths: number[] = [];
  for (const row of cleaned) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  }
  const align = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return cleaned.map((row) => align(row).trimEnd()).join('\n');
}

export function indent(text: string, spaces = 2): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(spaces));
}
