import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { permitSchema } from '../../src/model/permit.js';
import { siteSchema } from '../../src/model/site/site.js';
import { drillSchema, manifestSchema } from '../../src/model/snapshot.js';
import { checkout } from '../lab/tools.js';
import { commandsIn, everyCommand, parse } from '../support/command-line.js';
import { blocksIn, readPage } from '../support/manual.js';

const PAGES = [
  'README.md',
  ...readdirSync(join(checkout, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];

describe("the manual's examples", () => {
  const commands = new Map(everyCommand());
  const ofEachPage = (find) => PAGES.flatMap((page) => find(readPage(page)).map((found) => [page, found]));

  it('are command lines that the CLI accepts', () => {
    const lines = ofEachPage((text) => blocksIn(text, 'sh|console').flatMap(commandsIn));
    assert.ok(lines.length > 50);
    for (const [page, words] of lines) assert.doesNotThrow(() => parse(words), page);
  });

  it('name, within a sentence, only commands and flags that exist', () => {
    const mentions = ofEachPage((text) => [...text.matchAll(/`(refloat [a-z][^`]*)`/g)].map(([, line]) => line));
    assert.ok(mentions.length > 50);
    for (const [page, line] of mentions) {
      const [own] = line.split(/ \\?\| /);
      const [, first, second = ''] = own.split(' ');
      const isGroup = commands.get(`refloat ${first}`)?.commands.length > 0 && /^[a-z]+$/.test(second);
      const command = commands.get(isGroup ? `refloat ${first} ${second}` : `refloat ${first}`);
      assert.ok(command, `${page}: ${line}`);
      const flags = ['--help', ...command.options.map(({ long }) => long)];
      for (const flag of own.match(/--[a-z][a-z0-9-]*/g) ?? []) assert.ok(flags.includes(flag), `${page}: ${line}`);
    }
  });

  it('leave no command out of the table of commands', () => {
    const table = readPage('docs/cli.md');
    for (const command of commands.get('refloat').commands.filter((one) => commands.has(`refloat ${one.name()}`)))
      assert.match(table, new RegExp(`\`${command.name()}[\` ]`));
  });

  it('use only make targets that exist', () => {
    const makefile = readFileSync(join(checkout, 'Makefile'), 'utf8');
    const targets = ofEachPage((text) =>
      [...text.matchAll(/(?:`|^|sudo )make ([a-z][a-z0-9-]*)/gm)].map(([, name]) => name),
    );
    assert.ok(targets.length > 10);
    for (const [page, target] of targets) assert.ok(makefile.includes(`\n${target}:`), `${page}: make ${target}`);
  });

  it('are well-formed YAML', () => {
    const blocks = ofEachPage((text) => blocksIn(text, 'yaml'));
    assert.ok(blocks.length > 10);
    for (const [page, block] of blocks)
      assert.deepEqual(
        [...parseAllDocuments(block)].flatMap(({ errors }) => errors),
        [],
        page,
      );
  });

  it('give every field of each stored format', () => {
    for (const [page, title, { shape }] of [
      ['stores', 'Manifest', manifestSchema],
      ['formats', 'Site', siteSchema],
      ['formats', 'Drill', drillSchema],
      ['formats', 'Permit', permitSchema],
    ]) {
      const section = readPage(`docs/${page}.md`)
        .split(/^#+ /m)
        .find((text) => text.startsWith(`${title}\n`));
      for (const field of Object.keys(shape))
        assert.match(section, new RegExp(`\`${field}[\`.]`), `${title}: ${field}`);
    }
  });
});
