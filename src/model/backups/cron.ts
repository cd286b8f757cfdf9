import { DURATION_PATTERN, toMilliseconds } from '../units.js';

/** Completes a sentence about a field. It repeats nothing of the value. */
export interface Fault {
  cause: string;
  remedy: string;
}

/** The minutes, hours, days of the month, months and days of the week of a cron line, each in rising order. */
export type Calendar = number[][];

interface Field {
  name: string;
  min: number;
  max: number;
  words?: string[];
}

const FIELDS: Field[] = [
  { name: 'minute', min: 0, max: 59 },
  { name: 'hour', min: 0, max: 23 },
  { name: 'day of the month', min: 1, max: 31 },
  { name: 'month', min: 1, max: 12, words: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { name: 'day of the week', min: 0, max: 7, words: 'sun mon tue wed thu fri sat'.split(' ') },
];

const SHORTHANDS = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);

const LONGEST_MONTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const LONGEST_INTERVAL_MS = toMilliseconds('366d');
const HOW_TO_WRITE = 'Write minute, hour, day, month and weekday, as in "30 2 * * *", or "@daily", or "@every 6h".';

export function valuesFrom(first: number, last: number, step: number): number[] {
  return Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, index) => first + index * step);
}

function numberOf(word: string, { min, words = [] }: Field): number {
  if (/^[0-9]+$/.test(word)) return Number(word);
  return words.includes(word) ? words.indexOf(word) + min : NaN;
}

/** One of `*`, `5` and `1-5`, or a range with a step. */
function readItem(item: string, field: Field): number[] | undefined {
  const [, range, from, to, every] = /^(\*|(\w+)(?:-(\w+))?)(?:\/([0-9]+))?$/.exec(item.toLowerCase()) ?? [];
  if (range === undefined) return undefined;
  const first = from === undefined ? field.min : numberOf(from, field);
  const lastUnsaid = from === undefined || every !== undefined ? field.max : first;
  const last = to === undefined ? lastUnsaid : numberOf(to, field);
  const step = Number(every ?? 1);
  const fits = field.min <= first && first <= last && last <= field.max && step >= 1 && step <= field.max;
  return fits ? valuesFrom(first, last, step) : undefined;
}

/** Sunday is both 0 and 7. */
export function toCalendar(fields: number[][]): Calendar {
  return fields.map((values, index) =>
    [...new Set(values.map((value) => (index === 4 ? value % 7 : value)))].sort((a, b) => a - b),
  );
}

function fieldFault({ name, min, max, words }: Field): Fault {
  const names = words ? ` or ${words[0]} to ${words.at(-1)}` : '';
  return {
    cause: `has a wrong ${name}`,
    remedy: `Use *, or ${min} to ${max}${names}, alone, in a list (1,3) or in a rising range (1-5), with a step (*/2) of at most ${max}.`,
  };
}

function readInterval(words: string[]): { everyMs: number } | Fault {
  const [length = ''] = words;
  const everyMs = words.length === 1 && DURATION_PATTERN.test(length) ? toMilliseconds(length) : 0;
  if (everyMs > 0 && everyMs % 1000 === 0 && everyMs <= LONGEST_INTERVAL_MS) return { everyMs };
  return { cause: 'has a wrong interval', remedy: 'Give @every one length from 1s to 366d, as in "@every 90m".' };
}

function readCalendar(words: string[]): { calendar: Calendar } | Fault {
  if (words.length !== FIELDS.length) return { cause: 'is not a cron line of five fields', remedy: HOW_TO_WRITE };
  const fields: number[][] = [];
  for (const [index, field] of FIELDS.entries()) {
    const items = (words[index] ?? '').split(',').map((item) => readItem(item, field));
    if (!items.every((item) => item !== undefined)) return fieldFault(field);
    fields.push(items.flat());
  }
  if (words[2] !== '*' && words[4] !== '*') {
    return {
      cause: 'names both days of the month and days of the week: cron would run on either, and Temporal only on both',
      remedy: 'Make one of the two *.',
    };
  }
  const calendar = toCalendar(fields);
  const [, , [firstDay = 1] = [], months = []] = calendar;
  if (months.some((month) => firstDay <= (LONGEST_MONTHS[month - 1] ?? 0))) return { calendar };
  return { cause: 'would never run, since its months have no such day', remedy: 'Choose an earlier day.' };
}

/** Accepts only what cron and Temporal read alike. Libraries take more: seconds, `L`, `#`, and either kind of day. */
export function readCron(line: string): { calendar: Calendar } | { everyMs: number } | Fault {
  const words = (SHORTHANDS.get(line.trim()) ?? line).trim().split(/[ \t]+/);
  if (/^(CRON_)?TZ=/.test(line)) return { cause: 'holds a time zone', remedy: 'Put that in backup.timeZone.' };
  return words[0] === '@every' ? readInterval(words.slice(1)) : readCalendar(words);
}

function canonicalZone(timeZone: string): string | undefined {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

/** JavaScript also takes offsets, abbreviations and any case, which Temporal does not. */
export function timeZoneFault(zone: string): Fault | undefined {
  if (zone === 'UTC') return undefined;
  const known = canonicalZone(zone);
  const isMiscased = known !== zone && known?.toLowerCase() === zone.toLowerCase();
  if (known !== undefined && !isMiscased && /^[A-Z][A-Za-z]+(\/[A-Z][\w+-]*)+$/.test(zone)) return undefined;
  return {
    cause: 'is not a zone of the IANA database',
    remedy: isMiscased ? `Write it as ${known}.` : 'Write UTC, or an area and a city, as in Europe/Berlin.',
  };
}
