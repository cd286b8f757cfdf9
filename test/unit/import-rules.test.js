import assert from 'node:assert/strict';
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
});
