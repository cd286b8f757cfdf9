import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';

describe('the import rules', () => {
  const eslint = new ESLint({ overrideConfig: { files: ['src/**/*.ts'], ...tseslint.configs.disableTypeChecked } });

  for (const [file, line, allowed] of [
    ['model/a.ts', "import 'zod'", true],
    ['model/a.ts', "import 'node:fs'", false],
    ['model/checks/a.ts', "import '../../activities/index.js'", false],
    ['distributions/etcd/a.ts', "import '../../model/errors.js'", true],
    ['distributions/etcd/a.ts', "import 'ssh2'", false],
    ['workflows/a.ts', "export type { Activities } from '../activities/index.js'", true],
    ['workflows/a.ts', "export { createActivities } from '../activities/index.js'", false],
    ['activities/a.ts', "import '../starter/worker.js'", false],
    ['starter/a.ts', "import '../workflows/index.js'", false],
  ]) {
    it(`${allowed ? 'let' : 'do not let'} ${file} ${line}`, async () => {
      const [{ messages }] = await eslint.lintText(`${line};\n`, { filePath: `src/${file}` });
      assert.deepEqual(
        messages.map(({ ruleId }) => ruleId),
        allowed ? [] : ['@typescript-eslint/no-restricted-imports'],
      );
    });
  }

  it("let the activities' folders import each other without cycles", () => {
    const root = new URL('../../src/activities/', import.meta.url);
    const imports = new Map();
    for (const file of readdirSync(root, { recursive: true }).filter((name) => name.endsWith('.ts'))) {
      const [folder] = file.split('/');
      const paths = [...readFileSync(new URL(file, root), 'utf8').matchAll(/from '(\..*)\.js'/g)];
      const targets = paths.map(([, path]) => join(dirname(file), `${path}.ts`).split('/')[0]);
      imports.set(folder, [...(imports.get(folder) ?? []), ...targets.filter((target) => target !== folder)]);
    }
    const visit = (folder, trail) => {
      assert.ok(!trail.includes(folder), [...trail, folder].join(' imports '));
      for (const next of new Set(imports.get(folder))) visit(next, [...trail, folder]);
    };
    assert.ok(imports.get('members').includes('etcd'));
    for (const folder of imports.keys()) visit(folder, []);
  });
});
