import { readFileSync } from 'node:fs';

const loaded = new Map<string, string>();

/** The text of one of Refloat's shell scripts, by its path under `src`. The build copies them into `dist`. */
export function scriptText(path: string): string {
  const text = loaded.get(path) ?? readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
  loaded.set(path, text);
  return text;
}
