/**
 * Stands for text that only running something would give, such as `$(…)`. No real value holds a NUL, so the mark
 * survives being joined to other text, and a setting that holds it is refused if it is needed.
 */
export const UNKNOWN = '\0';

export const isKnown = (value: string | undefined): value is string => value !== undefined && !value.includes(UNKNOWN);

export type Variables = Map<string, string>;

/** Splits `NAME=value`. Anything else gives no entry. */
export function assignment(word: string): [name: string, value: string] | undefined {
  const name = /^[A-Za-z_]\w*(?==)/.exec(word)?.[0];
  return name === undefined ? undefined : [name, word.slice(name.length + 1)];
}

export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/'));

/** An absolute path with no `.`, `..`, or doubled or final slash, cleaned as etcd itself cleans one. */
export function resolvePath(folder: string, path: string): string {
  const joined = path.startsWith('/') ? path : `${folder}/${path}`;
  if (!isKnown(joined)) return UNKNOWN;
  const parts: string[] = [];
  for (const part of joined.split('/')) {
    if (part === '..') parts.pop();
    else if (part !== '' && part !== '.') parts.push(part);
  }
  return `/${parts.join('/')}`;
}
