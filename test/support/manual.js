import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from '../lab/tools.js';

export const readPage = (path) => readFileSync(join(checkout, path), 'utf8');

/** The fenced blocks of a page whose language matches the pattern. */
export const blocksIn = (text, languages) =>
  [...text.matchAll(new RegExp(`^\`\`\`(?:${languages})\n([^]*?)^\`\`\``, 'gm'))].map(([, block]) => block);
