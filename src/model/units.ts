const MILLISECONDS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const DURATION_PATTERN = /^([0-9]{1,6})(ms|s|m|h|d)$/;

/** Reads a duration that has already matched DURATION_PATTERN. */
export function toMilliseconds(duration: string): number {
  const [, count, unit] = DURATION_PATTERN.exec(duration) ?? [];
  return Number(count) * MILLISECONDS[unit as keyof typeof MILLISECONDS];
}

export function formatBytes(bytes: number): string {
  const names = ['KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), names.length);
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${names[power - 1]}`;
}

export function countOf(count: number | bigint, noun: string): string {
  return `${count} ${noun}${Number(count) === 1 ? '' : 's'}`;
}

export function formatAge(milliseconds: number): string {
  const { s, m, h, d } = MILLISECONDS;
  if (milliseconds >= 2 * d) return countOf(Math.floor(milliseconds / d), 'day');
  if (milliseconds >= 2 * h) return countOf(Math.floor(milliseconds / h), 'hour');
  if (milliseconds >= 2 * m) return countOf(Math.floor(milliseconds / m), 'minute');
  return countOf(Math.max(0, Math.floor(milliseconds / s)), 'second');
}

const NAMES_LISTED = 6;

/** A cluster may have hundreds of workers. */
export function listOf(names: string[]): string {
  const more = names.length - NAMES_LISTED;
  return more > 1 ? `${names.slice(0, NAMES_LISTED).join(', ')} and ${more} more` : names.join(', ');
}
