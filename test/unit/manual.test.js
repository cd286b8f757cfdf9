import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkout } from '../lab/tools.js';
import { readPage as read } from '../support/manual.js';

const filesIn = (folder, ending) =>
  readdirSync(join(checkout, folder), { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));
const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);

describe('the manual', () => {
  const source = filesIn('src', '.ts').map(read).join('\n');
  const documented = matches(read('docs/errors.md'), /^\| `([A-Z_]+)`/gm);

  it('lists every error code once, and none that is gone', () => {
    const raised = matches(source, /\bcode: '([A-Z_]+)'/g).filter((code) => code !== 'OK');
    assert.deepEqual([...new Set(raised.filter((code) => !documented.includes(code)))], []);
    assert.deepEqual(
      documented.filter((code, index) => !source.includes(`'${code}'`) || documented.indexOf(code) !== index),
      [],
    );
  });

  it('has no broken link', () => {
    const anchorsOf = (page) =>
      matches(read(page), /^#+ (.*)$/gm).map((title) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    for (const page of ['README.md', ...filesIn('docs', '.md')]) {
      for (const link of matches(read(page), /\]\((?!https:)([^)]+)\)/g)) {
        const [file, anchor] = link.split('#');
        const target = file === '' ? page : join(dirname(page), file);
        assert.ok(existsSync(join(checkout, target)), `${page} links to ${link}`);
        if (anchor) assert.ok(anchorsOf(target).includes(anchor), `${page} links to ${link}`);
      }
    }
  });
});
