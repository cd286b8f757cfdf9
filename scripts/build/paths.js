import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const checkout = fileURLToPath(new URL('../..', import.meta.url));
export const source = join(checkout, 'src');
export const dist = join(checkout, 'dist');
export const bundles = join(dist, 'bundles');

/** Paths under src/. */
export const sourcesEndingIn = (ending) =>
  readdirSync(source, { recursive: true })
    .filter((path) => path.endsWith(ending))
    .sort();
