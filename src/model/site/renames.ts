import type { Renames } from './site.js';

const IPV4 = String.raw`\d{1,3}(?:\.\d{1,3}){3}`;
/** An address in brackets, a bare one, or a name. Only whole ones match, so 10.0.0.1 is not found in 10.0.0.11. */
const PLACES = new RegExp(
  String.raw`\[([0-9a-f:.]*:[0-9a-f:.]*)\]|(?<![\w.-])(${IPV4})(?![\w-]|\.\w)|(?<![\w.:-])((?:[0-9a-f]*:){2,7}[0-9a-f]*)(?![\w.:])|(?<![\w.-])([a-z0-9](?:[\w.-]*\w)?)`,
  'gi',
);

export const isIpv6 = (place: string): boolean => place.includes(':');
export const isAddress = (place: string): boolean => isIpv6(place) || new RegExp(`^${IPV4}$`).test(place);

export function renamed(renames: Renames, place: string): string {
  return Object.entries(renames).find(([old]) => old.toLowerCase() === place.toLowerCase())?.[1] ?? place;
}

/**
 * Replaces all at once, so that two hosts may swap their addresses. A name is replaced only where it is a URL's host or
 * has a port: elsewhere it is as likely a member's name or part of a path. A network, as in 10.0.0.1/24, is left alone.
 */
export function rewrite(text: string, renames: Renames): string {
  return text.replace(
    PLACES,
    (found, bracketed?: string, v4?: string, v6?: string, name?: string, ...rest: unknown[]) => {
      const offset = rest[0] as number;
      const after = text.slice(offset + found.length, offset + found.length + 2);
      const isDialled = bracketed !== undefined || /^:\d/.test(after) || text.endsWith('://', offset);
      if (!isDialled && (name !== undefined || /^\/\d/.test(after))) return found;
      const old = bracketed ?? v4 ?? v6 ?? name ?? '';
      const now = renamed(renames, old);
      if (now === old) return found;
      return isDialled && isIpv6(now) ? `[${now}]` : now;
    },
  );
}

export function mentions(text: string, place: string): boolean {
  return rewrite(text, { [place]: 'elsewhere' }) !== text;
}

/** Replaces whole paths. */
export function rewritePaths(text: string, paths: Renames): string {
  return text.replace(/\/[^\s"'\\;]*/g, (path) => (Object.hasOwn(paths, path) ? paths[path]! : path));
}

export function describeRenames(renames: Renames): string {
  return Object.entries(renames)
    .map(([old, now]) => `${old} → ${now}`)
    .join(', ');
}
