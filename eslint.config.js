import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const PURE_PACKAGES = ['zod', 'yaml', 'shlex', 'croner', 'ip-address'];

const forbidLayers = (layers, options) => ({
  regex: `^\\.\\./(.*/)?(${layers.join('|')})/`,
  message: 'See the import rules in docs/architecture.md.',
  ...options,
});
const allowOnlyPackages = (packages) => ({
  regex: `^(?!\\.|(${packages.join('|')})(/|$))`,
  message: 'This layer does no I/O, so it imports only packages that do none.',
});
const layer = (name, ...patterns) => ({
  files: [`src/${name}/**`],
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
});
const pureLayer = (name, forbidden) => layer(name, forbidLayers(forbidden), allowOnlyPackages(PURE_PACKAGES));

export default defineConfig(
  { ignores: ['dist', '.tools'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['test/**'], languageOptions: { globals: globals.mocha } },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  pureLayer('model', ['distributions', 'modules', 'workflows', 'activities', 'starter']),
  pureLayer('distributions', ['modules', 'workflows', 'activities', 'starter']),
  pureLayer('modules', ['distributions', 'workflows', 'activities', 'starter']),
  layer(
    'workflows',
    forbidLayers(['starter']),
    forbidLayers(['activities'], { allowTypeImports: true }),
    allowOnlyPackages([...PURE_PACKAGES, '@temporalio/workflow', '@temporalio/common']),
  ),
  {
    files: ['src/{model,distributions,modules,workflows}/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: ':matches(Program, ExportNamedDeclaration) > VariableDeclaration[kind!="const"]',
          message: "A worker's workflows share this module, so it may keep no state.",
        },
      ],
    },
  },
  layer('activities', forbidLayers(['workflows', 'starter'])),
  layer('starter', forbidLayers(['workflows'])),
);
