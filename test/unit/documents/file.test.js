import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { z } from 'zod';
import { loadDocuments, loadTarget } from '../../../src/activities/local/documents.js';
import { validateFile } from '../../../src/activities/local/validation.js';
import { documentSchemas } from '../../../src/model/resources.js';
import { assertComplaints, cluster, complaints, host } from './helpers.js';

const inCheckout = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const EXAMPLE = readFileSync(inCheckout('examples/one-host.yaml'), 'utf8');
const HEAD = 'apiVersion: refloat.dev/v1alpha1\nkind: Host\n';

describe('the file of documents', () => {
  let folder, file;
  before(() => {
    folder = mkdtempSync(join(tmpdir(), 'refloat $(documents) '));
    file = join(folder, 'refloat.yaml');
  });
  after(() => rmSync(folder, { recursive: true }));

  function load(content) {
    writeFileSync(file, content);
    return loadDocuments(file);
  }
  const refused = (content, ...patterns) => assertComplaints(() => load(content), ...patterns);

  const SAVED = {
    'CRLF line ends': (text) => text.replaceAll('\n', '\r\n'),
    'a byte-order mark on each of two joined files': (text) => `\uFEFF${text.replace('---', '\uFEFF---')}`,
    'UTF-16': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
    'big-endian UTF-16 with no mark': (text) => Buffer.from(text, 'utf16le').swap16(),
    'a comment in Latin-1': (text) => Buffer.from(`# café\n${text}`, 'latin1'),
    'empty documents': (text) => `---\n# none\n---\n${text}---\n...\n`,
    'an empty field': (text) => text.replace('spec:\n', 'spec:\n  etcd:\n'),
    'a quoted port': (text) => text.replace('port: 22', 'port: "22"'),
    'no-break spaces and a Markdown fence': (text) =>
      `\`\`\`yaml\n${text.replace('  address: ', '\u00A0 address:\u00A0')}\`\`\`\n`,
    'a JSON array indented with tabs': (_, documents) => JSON.stringify(documents, undefined, '\t'),
    'JSON documents': (_, documents) => documents.map((document) => JSON.stringify(document)).join('\n---\n'),
    'a List': (_, items) => stringify({ apiVersion: 'v1', kind: 'List', metadata: { resourceVersion: '' }, items }),
  };
  for (const [title, save] of Object.entries(SAVED)) {
    it(`reads the same with ${title}`, async () => {
      const documents = await load(EXAMPLE);
      assert.deepEqual(await load(save(EXAMPLE, documents)), documents);
    });
  }

  it("merges mappings: a mapping's own keys win, then the first merged", async () => {
    const jumps =
      'jump: [&a { address: a, port: 1 }, &b { address: b, port: 2, user: u }, { address: c, <<: [*a, *b] }]';
    const [{ spec }] = await load(`${HEAD}metadata: { name: a }\nspec: { address: a, ssh: { ${jumps} } }`);
    assert.deepEqual(spec.ssh.jump[2], { address: 'c', port: 1, user: 'u' });
  });

  it('keeps text as typed where YAML would read a number or a boolean', async () => {
    const [{ metadata }] = await load(
      `${HEAD}metadata: { name: no, labels: { v: 1.30, 007: 007, ok: true, e: 1e3 } }\nspec: { address: a }`,
    );
    assert.deepEqual(metadata, { name: 'no', labels: { v: '1.30', '007': '007', ok: 'true', e: '1e3' } });
  });

  it('makes paths on the worker absolute, and leaves labels and paths on hosts alone', async () => {
    const ssh = {
      privateKey: { file: '~/key' },
      config: { file: '../config' },
      jump: [{ address: 'j', knownHosts: { file: 'a b' } }],
    };
    const spec = {
      hostSelector: { matchLabels: { file: 'x' } },
      stateDir: '/a/../b',
      backup: { store: { path: 'backups' } },
    };
    await load(JSON.stringify([host('a', { ssh }, { file: 'x' }), cluster('main', spec)]));
    const target = await loadTarget(file);
    assert.deepEqual(target.hosts[0].spec.ssh, {
      privateKey: { file: join(homedir(), 'key') },
      config: { file: join(folder, '../config') },
      jump: [{ address: 'j', knownHosts: { file: join(folder, 'a b') } }],
    });
    assert.deepEqual(target.cluster.spec, { ...spec, backup: { store: { path: join(folder, 'backups') } } });
  });

  it('reports every slip at once, in order, with its line, its column and what was meant', () =>
    refused(
      `${HEAD}metadata: { name: a }\nspec:\n  adress: a\n  user: ops\n  ssh:\n    port: 022\n    port: 22\n    become: suod\n---\nkind: Etcdcluster\n`,
      /refloat\.yaml:5:3: "adress".*Did you mean "address"/,
      /:6:3: "user".*belongs under spec\.ssh/,
      /:8:11: spec\.ssh\.port must be a whole number/,
      /:9:5: "port" is already set on line 8/,
      /:10:13: .*Did you mean "sudo"/,
      /:12:7: .*Did you mean "EtcdCluster"/,
    ));

  it('places a missing field at its parent, and a fault between documents at its value', async () => {
    await refused(EXAMPLE.replace(/ {2}address.*\n/, ''), /:4:1: spec\.address is missing/);
    await refused(EXAMPLE.replace('role: etcd', 'role: other'), /^SELECTOR_EMPTY.*:16:32:/);
  });

  it('refuses an empty label in a selector, which would otherwise select every host', () =>
    refused(
      EXAMPLE.replace('matchLabels: { role: etcd }', 'matchLabels: { role: }'),
      /matchLabels\.role must be text/,
    ));

  it('names tabs, a missing separator, a template and an anchor from another document', async () => {
    await refused(EXAMPLE.replace('  address', '\taddress'), /:5:1: .*tab/);
    assert.match((await complaints(() => load(EXAMPLE.replace('---\n', ''))))[1], /Put a line of "---"/);
    await refused(EXAMPLE.replace('10.77.0.11', '{{ address }}'), /:5:13: .*template/);
    await refused('a: &a 1\n---\nb: *a\n', /:3:4: .*items of one list/);
  });

  it('never repeats a secret that was written in place of a reference', async () => {
    for (const secret of ['hunter2', '*hunter2', '!hunter2', '|hunter2', '"hunter2', '{ env: $hunter2 }']) {
      const lines = await complaints(() => load(EXAMPLE.replace('port: 22', `password: ${secret}`)));
      assert.doesNotMatch(lines.join(), /hunter2/);
    }
  });

  it('says when the file is missing, a folder, binary, empty or not UTF-8', async () => {
    await assertComplaints(() => loadDocuments(join(folder, 'absent')), /^FILE_MISSING.*refloat init/);
    await assertComplaints(() => loadDocuments(folder), /is a folder/);
    await refused(Buffer.from([0x1f, 0x8b, 8, 0, 0, 0]), /not a text file/);
    await refused('', /^FILE_EMPTY/);
    await refused('# nothing\n---\n', /^FILE_EMPTY/);
    await refused('}', /^YAML_INVALID/);
    await refused(Buffer.from(EXAMPLE.replace('backups', 'café'), 'latin1'), /:18:20: .*not valid UTF-8/);
  });

  it('refuses what is beyond its limits', async () => {
    const bomb = Array.from({ length: 20 }, (_, level) => `- &a${level + 1} [${`*a${level}, `.repeat(9)}]`);
    await refused(['- &a0 x', ...bomb].join('\n'), /^DOCUMENTS_TOO_LARGE.*aliases/);
    await refused('['.repeat(40) + ']'.repeat(40), /^DOCUMENTS_TOO_LARGE.*nested/);
    await assertComplaints(() => loadDocuments('/dev/zero'), /^DOCUMENTS_TOO_LARGE/);
  });

  it('takes 500 hosts that share one anchor', async () => {
    const ssh = { user: 'ops', privateKey: { file: 'key' } };
    assert.equal(
      (await load(stringify(Array.from({ length: 500 }, (_, index) => host(`h${index}`, { ssh }))))).length,
      500,
    );
  });

  it('warns once of each missing reference, and of a host that no cluster selects', async () => {
    writeFileSync(join(folder, 'present'), '');
    const ssh = { privateKey: { file: 'absent' }, knownHosts: { file: 'present' } };
    writeFileSync(file, stringify([host('a', { ssh }), host('b', { ssh }, { role: 'ectd' }), cluster('main')]));
    const { warnings, clusters } = await validateFile(file);
    assert.deepEqual(
      warnings.map(({ code }) => code),
      ['REFERENCE_UNRESOLVED', 'HOST_UNSELECTED'],
    );
    assert.deepEqual(clusters, [{ name: 'main', hosts: ['a'] }]);
  });
});

describe('the examples and the manual', () => {
  for (const name of readdirSync(inCheckout('examples')).filter((entry) => entry.endsWith('.yaml'))) {
    it(`examples/${name} describes a cluster`, async () => {
      assert.ok((await loadTarget(inCheckout(`examples/${name}`), 'main')).hosts.length > 0);
    });
  }

  it('describes every field, in the schema and in the manual', () => {
    const manual = readdirSync(inCheckout('docs'))
      .filter((page) => page.endsWith('.md'))
      .map((page) => readFileSync(inCheckout(`docs/${page}`), 'utf8'))
      .join('\n');
    const fieldsOf = ({ properties = {}, items }) =>
      items ? fieldsOf(items) : Object.entries(properties).flatMap((field) => [field, ...fieldsOf(field[1])]);
    for (const [name, { description }] of Object.values(documentSchemas).flatMap((schema) =>
      fieldsOf(z.toJSONSchema(schema)),
    )) {
      assert.ok(description, `${name} has no description`);
      assert.match(manual, new RegExp(`[\`. ]${name}[\`.:]`));
    }
  });
});
